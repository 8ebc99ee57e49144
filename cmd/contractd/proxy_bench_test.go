//go:build bench

package main

import (
	"net"
	"testing"
	"time"

	"github.com/contractd/contractd/internal/testbed"
)

// startDelayingProxy returns a loopback address that leads to target, with a delay in each direction.
func startDelayingProxy(b *testing.B, target string, delay time.Duration) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Must(b, err)
	b.Cleanup(func() { _ = listener.Close() })

	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", target)
			if err != nil {
				_ = client.Close()
				continue
			}
			go copyLate(server, client, delay)
			go copyLate(client, server, delay)
		}
	}()
	return listener.Addr().String()
}

// copyLate goes on reading while earlier bytes wait, so that it adds latency and doesn't limit throughput.
func copyLate(to, from net.Conn, delay time.Duration) {
	type chunk struct {
		bytes []byte
		due   time.Time
	}
	inFlight := make(chan chunk, 1024)
	go func() {
		defer close(inFlight)
		for {
			buffer := make([]byte, 32<<10)
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			inFlight <- chunk{bytes: buffer[:n], due: time.Now().Add(delay)}
		}
	}()

	for c := range inFlight {
		time.Sleep(time.Until(c.due))
		_, _ = to.Write(c.bytes)
	}
	_ = to.Close()
}
