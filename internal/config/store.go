package config

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/contractd/contractd/internal/config/document"
)

func (c *Config) readStore(v *document.Value) {
	c.Store = v.Word()
	switch {
	case strings.HasPrefix(c.Store, "postgres://"), strings.HasPrefix(c.Store, "postgresql://"):
		if address, err := url.Parse(c.Store); err == nil {
			password, _ := address.User.Password()
			c.addSecret(cmp.Or(password, address.Query().Get("password")))
		}
	case strings.Contains(c.Store, "://"), strings.Contains(c.Store, "password="):
		v.Errorf("store is the path of an SQLite file, or a postgres:// URL")
	default:
		c.Store = c.resolve(cmp.Or(c.Store, "contractd.db"))
	}
}
