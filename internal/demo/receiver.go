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

// Receive listens on loopback, as a user's webhook would.
// Calling received stops the server and returns the messages about incidents.
func Receive(ctx context.Context) (address string, received func() []alert.Message, err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}

	handler := &receiver{}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Second}
	go func() { _ = server.Serve(listener) }()

	received = func() []alert.Message {
		_ = server.Close()
		handler.mu.Lock()
		defer handler.mu.Unlock()
		return handler.messages
	}
	return "http://" + listener.Addr().String() + "/alerts", received, nil
}

// receiver is a webhook that keeps the messages about incidents.
type receiver struct {
	mu       sync.Mutex
	messages []alert.Message
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var message alert.Message
	if err := json.NewDecoder(request.Body).Decode(&message); err != nil {
		http.Error(w, "not an alert", http.StatusBadRequest)
		return
	}
	if message.Incident == nil {
		return
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.messages = append(r.messages, message)
}
