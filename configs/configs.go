// Package configs embeds the demo, so that it runs outside a checkout.
package configs

import "embed"

// Demo holds the demo's config, contracts and data, under demo/, and its past under story/.
//
//go:embed demo story
var Demo embed.FS
