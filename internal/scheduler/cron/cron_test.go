package cron

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func TestNext(t *testing.T) {
	for _, c := range []struct{ name, text, from, want string }{
		{"default zone is the given one", "0 9 * * *", "2026-01-01T00:00Z", "2026-01-01T09:00Z 2026-01-02T09:00Z"},
		{"skipped time runs at the change", "TZ=Europe/Berlin 30 2 * * *", "2026-03-28T12:00Z", "2026-03-29T01:00Z 2026-03-30T00:30Z"},
		{"repeated time runs once", "TZ=Europe/Berlin 30 2 * * *", "2026-10-24T12:00Z", "2026-10-25T00:30Z 2026-10-26T01:30Z"},
		{"not again from inside the repeat", "TZ=Europe/Berlin 30 2 * * *", "2026-10-25T01:10Z", "2026-10-26T01:30Z"},
		{"hourly through autumn", "TZ=Europe/Berlin @hourly", "2026-10-24T23:30Z", "2026-10-25T00:00Z 2026-10-25T01:00Z 2026-10-25T02:00Z"},
		{"hourly through spring", "TZ=Europe/Berlin 30 * * * *", "2026-03-29T00:00Z", "2026-03-29T00:30Z 2026-03-29T01:30Z"},
		{"midnight that doesn't exist", "CRON_TZ=America/Santiago @daily", "2026-09-05T12:00Z", "2026-09-06T04:00Z 2026-09-07T03:00Z"},
		{"weekday 7", "0 0 * * 6-7", "2026-01-01T00:00Z", "2026-01-03T00:00Z 2026-01-04T00:00Z 2026-01-10T00:00Z"},
		{"any letter case", "@Every 15M", "2026-01-01T00:07Z", "2026-01-01T00:15Z 2026-01-01T00:30Z"},
		{"leap day across a century", "0 0 29 FEB *", "2096-03-01T00:00Z", "2104-02-29T00:00Z"},
	} {
		s, err := Parse(c.text, time.UTC)
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		const layout = "2006-01-02T15:04Z"
		at, _ := time.Parse(layout, c.from)
		for want := range strings.FieldsSeq(c.want) {
			if at = s.Next(at); at.UTC().Format(layout) != want {
				t.Errorf("%s: got %s, want %s", c.name, at.UTC().Format(layout), want)
			}
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{"", "TZ=UTC", "TZ=UTC TZ=UTC", "TZ=Mars/Base @daily", "0 0 30 2 *", "0 30 * * *", "@every 10ms", "@every", "hourly"} {
		if _, err := Parse(text, time.UTC); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func FuzzSchedule(f *testing.F) {
	for _, seed := range []string{"*/5 * * * *", "TZ=Australia/Lord_Howe 15 2 * * 7", "@every 1s", "@weekly", "0 * 29 2 *"} {
		f.Add(seed, int64(1775300000))
	}
	f.Fuzz(func(t *testing.T, text string, seconds int64) {
		s, err := Parse(text, time.UTC)
		if from := time.Unix(max(0, seconds%4e9), 0); err == nil && !s.Next(from).After(from) {
			t.Fatalf("%q after %v gives %v", text, from, s.Next(from))
		}
	})
}
