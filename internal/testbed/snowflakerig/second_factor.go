package snowflakerig

import "crypto/rand"

// mfaToken returns the token that lets a user's next logins skip the second factor. It needs the rig's mutex.
func (r *Rig) mfaToken(user User) string {
	if r.mfaTokens[user.Name] == "" {
		r.mfaTokens[user.Name] = rand.Text()
	}
	return r.mfaTokens[user.Name]
}

// checkSecondFactor takes a cached token, or a passcode that hasn't been used. It needs the rig's mutex.
func (r *Rig) checkSecondFactor(user User, c credentials) *sqlError {
	switch {
	case user.Passcode == "", c.Token == r.mfaToken(user):
		return nil
	case c.Passcode == user.Passcode && !r.usedPasscodes[c.Passcode]:
		r.usedPasscodes[c.Passcode] = true
		return nil
	}
	return &sqlError{390127, "08004", "Incorrect passcode was specified."}
}

// cachedToken returns what a login that asked for it may keep, as on an account with ALLOW_CLIENT_MFA_CACHING.
func (r *Rig) cachedToken(user User, parameters map[string]string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if user.Passcode == "" || parameters["CLIENT_REQUEST_MFA_TOKEN"] != "true" {
		return ""
	}
	return r.mfaToken(user)
}
