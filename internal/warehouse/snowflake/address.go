package snowflake

import (
	"cmp"
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/snowflakedb/gosnowflake/v2"

	"github.com/contractd/contractd/internal/warehouse"
)

// accountIdentifier matches myorg-myaccount, and a locator with its region and cloud, such as xy12345.us-east-2.aws.
var accountIdentifier = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)

// readAddress sets where the account is. A region belongs in the host, and a login that names it too is refused.
func readAddress(settings warehouse.Settings, config *gosnowflake.Config) {
	identifier := settings.Require("account", "give the account identifier, such as myorg-myaccount")
	config.Host = settings.Get("host").Word()
	config.Port = settings.Get("port").Int(0, 1, 65535)
	config.Protocol = settings.Get("protocol").Choice("protocol", "https", "http")
	text := identifier.Word()
	if text == "" || identifier.HasUnset() {
		return
	}

	// The driver parts an account from its region only in a DSN.
	parsed, err := gosnowflake.ParseDSN("user:password@" + text)
	if err != nil || !accountIdentifier.MatchString(text) || strings.Contains(text, "snowflakecomputing") {
		identifier.Errorf("account is the identifier alone, such as myorg-myaccount or xy12345.us-east-2.aws; " +
			"a whole address goes in host")
		return
	}
	config.Account = parsed.Account
	config.Host = cmp.Or(config.Host, parsed.Host)
}

// accountURL returns the address of a path on the account's host.
func accountURL(config gosnowflake.Config, path string) string {
	host := config.Host
	if config.Port != 0 {
		host = net.JoinHostPort(host, strconv.Itoa(config.Port))
	}
	return cmp.Or(config.Protocol, "https") + "://" + host + path
}
