package alert

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// Fingerprint identifies a channel's type and destination, whatever the channel's name. It holds no secret.
type Fingerprint string

// NewFingerprint hashes the settings that say where messages go. Their order doesn't matter.
// Passwords must be left out, since a short one could be guessed from its hash.
func NewFingerprint(channelType string, destination ...string) Fingerprint {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", slices.Sorted(slices.Values(destination))))
	return Fingerprint(fmt.Sprintf("%s:%x", channelType, sum[:12]))
}

// Type returns the channel's type, such as "slack".
func (f Fingerprint) Type() string {
	channelType, _, _ := strings.Cut(string(f), ":")
	return channelType
}
