package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/contractd/contractd/internal/testbed"
)

// browser is a real headless Chromium that can reach only loopback.
type browser struct {
	t   *testing.T
	ctx context.Context //nolint:containedctx // chromedp identifies a tab by its context

	mu         sync.Mutex
	complaints []string
}

// findChromium returns the browser's path. Without a browser the test is skipped, or fails in CI.
func findChromium(t *testing.T) string {
	for _, name := range []string{os.Getenv("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"} {
		if path, _ := exec.LookPath(name); path != "" {
			return path
		}
	}
	testbed.Missing(t, "Chromium")
	return ""
}

// openBrowser starts a browser for the length of the test. Any message on its console fails the test.
func openBrowser(t *testing.T) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(findChromium(t)),
		chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, closeProgram := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)

	b := &browser{t: t, ctx: ctx}
	t.Cleanup(func() {
		closeTab()
		closeProgram()
		cancel()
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
			// Failed loads are expected: the login page has status 401, and a stopped daemon refuses connections.
			if err == nil && !strings.Contains(message.Text, "Failed to load resource") {
				b.mu.Lock()
				b.complaints = append(b.complaints, message.Text)
				b.mu.Unlock()
			}
		}
	}()
	return b
}

// typeInto sends keys to the element that a CSS selector matches.
func (b *browser) typeInto(selector, keys string) {
	b.t.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS(selector), keys))
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	testbed.Must(b.t, chromedp.Do(b.ctx, steps...))
}

// press clicks a link or button, and waits for the page that it leads to.
func (b *browser) press(selector string) {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.ctx, chromedp.Click(chromedp.CSS(selector)))
	testbed.Must(b.t, err)
}

// eval returns the value of a JavaScript expression, as a string.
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

// unlabelledControls is JavaScript that lists the names of the form controls that have no label.
const unlabelledControls = `[...document.querySelectorAll("input:not([type=hidden]), select")]
	.filter(e => !e.labels.length && !e.ariaLabel)
	.map(e => e.name)`

// inspect requires that the page fits a desktop and a phone, and labels its controls.
// With SCREENSHOTS=FOLDER it also saves a screenshot of each display.
func (b *browser) inspect(name string) {
	b.t.Helper()
	displays := []struct {
		scheme string
		width  int64
	}{
		{"dark", 1280},
		{"light", 375},
		{"light", 1280},
	}
	for _, display := range displays {
		b.do(chromedp.EmulateViewport(display.width, 800))
		b.setColorScheme(display.scheme)
		if b.eval("document.documentElement.scrollWidth <= innerWidth") != "true" {
			b.t.Errorf("%s scrolls sideways at %d pixels", name, display.width)
		}
		if dir := os.Getenv("SCREENSHOTS"); dir != "" {
			image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			testbed.Must(b.t, err)
			testbed.WriteFile(b.t, dir, fmt.Sprintf("%s-%s-%d.png", name, display.scheme, display.width), string(image))
		}
	}

	if unlabelled := b.eval(unlabelledControls); unlabelled != "" {
		b.t.Errorf("%s has no label on %s", name, unlabelled)
	}
}

func (b *browser) setColorScheme(scheme string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	testbed.Must(b.t, err)
}

func (b *browser) allowClipboard() {
	b.t.Helper()
	_, err := chromedp.CallBrowser(b.ctx, cdpbrowser.SetPermission, cdpbrowser.SetPermissionParams{
		Permission: &cdpbrowser.PermissionDescriptor{Name: "clipboard-read"},
		Setting:    cdpbrowser.PermissionSettingGranted,
	})
	testbed.Must(b.t, err)
}

// clipboard returns the copied text. It needs allowClipboard first.
func (b *browser) clipboard() string {
	b.t.Helper()
	read := chromedp.Evaluate[string]("navigator.clipboard.readText()", chromedp.EvalAwaitPromise)
	text, err := chromedp.Run(b.ctx, read)
	testbed.Must(b.t, err)
	return text
}
