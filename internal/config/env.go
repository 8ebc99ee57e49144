package config

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
)

// AllowedEnv reads a variable for ${NAME} in a contract, but only if allow_env lists the variable. More people write
// contracts than the config, and what a contract reads ends up in SQL, results and alerts.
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

// DbtEnv reads a variable for dbt's env_var, which projects use freely.
// It refuses only a variable that may be a secret and that allow_env doesn't list.
func (c *Config) DbtEnv(name string) (string, bool, error) {
	value, found := os.LookupEnv(name)
	mayBeSecret := secretName.MatchString(name) || c.Redact(value) != value
	if found && mayBeSecret && !c.allows(name) {
		return "", false, fmt.Errorf("%s may be a secret; if it isn't, list it under allow_env", name)
	}
	return value, found, nil
}
