package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/contractd/contractd/internal/testbed"
)

// browser is a real headless Chromium that can reach only loopback.
type browser struct {
	t   *testing.T
	ctx context.Context //nolint:containedctx // it is the tab

	mu         sync.Mutex
	complaints []string
}

func openBrowser(t *testing.T) *browser {
	var program string
	for _, name := range []string{os.Getenv("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"} {
		found, _ := exec.LookPath(name)
		program = cmp.Or(program, found)
	}
	if program == "" {
		testbed.Missing(t, "Chromium")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, giveUp := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, closeProgram := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &browser{t: t, ctx: ctx}
	t.Cleanup(func() {
		closeTab()
		closeProgram()
		giveUp()
		b.mu.Lock()
		defer b.mu.Unlock()
		if len(b.complaints) > 0 {
			t.Errorf("the browser complained: %q", b.complaints)
		}
	})
	b.do(chromedp.EmulateViewport(1280, 900))
	console := chromedp.Console(ctx)
	go func() {
		for message, err := range console {
			// The login page has the status 401, and a daemon that is stopped refuses connections.
			if err == nil && !strings.Contains(message.Text, "Failed to load resource") {
				b.mu.Lock()
				b.complaints = append(b.complaints, message.Text)
				b.mu.Unlock()
			}
		}
	}()
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	testbed.Must(b.t, chromedp.Do(b.ctx, steps...))
}

// press clicks something that leads to another page, and waits for that.
func (b *browser) press(selector string) {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.ctx, chromedp.Click(chromedp.CSS(selector)))
	testbed.Must(b.t, err)
}

func (b *browser) eval(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	testbed.Must(b.t, err)
	return value
}

// see waits, without reloading, until the page shows each text.
func (b *browser) see(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		testbed.Eventually(b.t, "the page to show "+text, func() bool {
			shown, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
			return strings.Contains(shown, text)
		})
	}
}

// inspect requires that the page fits a desktop and a phone, and labels its controls. With SCREENSHOTS=FOLDER it saves how it looks.
func (b *browser) inspect(name string) {
	b.t.Helper()
	for _, look := range []struct {
		scheme string
		width  int64
	}{{"dark", 1280}, {"light", 375}, {"light", 1280}} {
		b.do(chromedp.EmulateViewport(look.width, 800))
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.scheme}}})
		testbed.Must(b.t, err)
		if b.eval("document.documentElement.scrollWidth <= innerWidth") != "true" {
			b.t.Errorf("%s scrolls sideways at %d pixels", name, look.width)
		}
		if dir := os.Getenv("SCREENSHOTS"); dir != "" {
			image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			testbed.Must(b.t, err)
			testbed.WriteFile(b.t, dir, fmt.Sprintf("%s-%s-%d.png", name, look.scheme, look.width), string(image))
		}
	}
	if unlabelled := b.eval(`[...document.querySelectorAll("input:not([type=hidden]), select")].filter(e => !e.labels.length && !e.ariaLabel).map(e => e.name)`); unlabelled != "" {
		b.t.Errorf("%s has no label on %s", name, unlabelled)
	}
}
