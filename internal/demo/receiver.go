package demo

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/contractd/contractd/internal/alert"
)

// Receive listens on loopback as a user's webhook would. received stops it, and returns the messages about incidents.
func Receive(ctx context.Context) (address string, received func() []alert.Message, err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	var mu sync.Mutex
	var messages []alert.Message
	server := &http.Server{ReadHeaderTimeout: time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var message alert.Message
		if err := json.NewDecoder(r.Body).Decode(&message); err != nil {
			http.Error(w, "not an alert", http.StatusBadRequest)
		} else if message.Incident != nil {
			mu.Lock()
			defer mu.Unlock()
			messages = append(messages, message)
		}
	})}
	go func() { _ = server.Serve(listener) }()
	return "http://" + listener.Addr().String() + "/alerts", func() []alert.Message {
		_ = server.Close()
		mu.Lock()
		defer mu.Unlock()
		return messages
	}, nil
}
