package auth

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
	"time"
)

// NewSession returns a session cookie's value: an expiry time, signed with the token.
// Any replica can check the value, and a new token ends every session.
func NewSession(token string, expires time.Time) string {
	expiry := strconv.FormatInt(expires.Unix(), 10)
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte("contractd session until " + expiry))
	return expiry + "." + hex.EncodeToString(mac.Sum(nil))
}

// IsSessionValid reports whether a cookie's value is a session of this token that has not expired.
func IsSessionValid(token, session string, now time.Time) bool {
	expiry, _, _ := strings.Cut(session, ".")
	expires, _ := strconv.ParseInt(expiry, 10, 64)
	genuine := NewSession(token, time.Unix(expires, 0))
	return expires > now.Unix() && hmac.Equal([]byte(session), []byte(genuine))
}
