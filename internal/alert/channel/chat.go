package channel

import (
	"context"

	"github.com/contractd/contractd/internal/alert"
)

// newChat returns a channel that posts cards to an address, each as JSON of at most maxBytes.
func newChat(channelType, address string, maxBytes int, render func(card) any) *alert.Channel {
	const maxDigestLines = 40
	return &alert.Channel{
		Fingerprint: alert.NewFingerprint(channelType, withoutLogin(address)),
		Send: func(ctx context.Context, m alert.Message) error {
			body := fitJSON(maxChecks, maxBytes, func(n int) any { return render(newCard(m.Shortened(n))) })
			return post(ctx, address, body, nil)
		},
		Digest: func(ctx context.Context, messages []alert.Message) error {
			body := fitJSON(maxDigestLines, maxBytes, func(n int) any { return render(digestCard(messages, n)) })
			return post(ctx, address, body, nil)
		},
	}
}
