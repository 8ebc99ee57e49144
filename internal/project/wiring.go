package project

import (
	"github.com/contractd/contractd/internal/alert"
	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/warehouse"
	"github.com/contractd/contractd/internal/warehouse/duckdb"
	"github.com/contractd/contractd/internal/warehouse/postgres"
)

// Wiring lists every warehouse and channel. A new one is one more line here.
func Wiring() config.Wiring {
	return config.Wiring{
		Platforms: []warehouse.Platform{
			duckdb.Platform(),
			postgres.Platform(),
		},
		Channels: map[string]alert.Configure{
			"webhook": alert.Webhook,
		},
	}
}
