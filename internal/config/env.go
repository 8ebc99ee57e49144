package config

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
)

// Contracts are written by more people than the config is, and what they read ends up in SQL, results and alerts.

// AllowedEnv reads a variable for ${NAME} in a contract: only those under allow_env.
func (c *Config) AllowedEnv(name string) (string, bool) {
	if !c.allows(name) {
		return "", false
	}
	return os.LookupEnv(name)
}

func (c *Config) allows(name string) bool {
	return slices.ContainsFunc(c.allowEnv, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

var secretName = regexp.MustCompile(`(?i)SECRET|PASS|TOKEN|KEY|DSN|CREDENTIAL|_URL|_URI`)

// DbtEnv reads a variable for dbt's env_var, which projects use freely: any but those that may be secret.
func (c *Config) DbtEnv(name string) (string, bool, error) {
	value, found := os.LookupEnv(name)
	if found && !c.allows(name) && (secretName.MatchString(name) || c.Redact(value) != value) {
		return "", false, fmt.Errorf("%s may be a secret; if it isn't, list it under allow_env", name)
	}
	return value, found, nil
}
