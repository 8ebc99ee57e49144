package cron

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func TestNext(t *testing.T) {
	for _, c := range []struct{ name, text, from, want string }{
		{
			name: "default zone is the given one",
			text: "0 9 * * *",
			from: "2026-01-01T00:00Z",
			want: "2026-01-01T09:00Z 2026-01-02T09:00Z",
		},
		{
			name: "skipped time runs at the change",
			text: "TZ=Europe/Berlin 30 2 * * *",
			from: "2026-03-28T12:00Z",
			want: "2026-03-29T01:00Z 2026-03-30T00:30Z",
		},
		{
			name: "repeated time runs once",
			text: "TZ=Europe/Berlin 30 2 * * *",
			from: "2026-10-24T12:00Z",
			want: "2026-10-25T00:30Z 2026-10-26T01:30Z",
		},
		{
			name: "not again from inside the repeat",
			text: "TZ=Europe/Berlin 30 2 * * *",
			from: "2026-10-25T01:10Z",
			want: "2026-10-26T01:30Z",
		},
		{
			name: "hourly through autumn",
			text: "TZ=Europe/Berlin @hourly",
			from: "2026-10-24T23:30Z",
			want: "2026-10-25T00:00Z 2026-10-25T01:00Z 2026-10-25T02:00Z",
		},
		{
			name: "hourly through spring",
			text: "TZ=Europe/Berlin 30 * * * *",
			from: "2026-03-29T00:00Z",
			want: "2026-03-29T00:30Z 2026-03-29T01:30Z",
		},
		{
			name: "midnight that doesn't exist",
			text: "CRON_TZ=America/Santiago @daily",
			from: "2026-09-05T12:00Z",
			want: "2026-09-06T04:00Z 2026-09-07T03:00Z",
		},
		{
			name: "weekday 7",
			text: "0 0 * * 6-7",
			from: "2026-01-01T00:00Z",
			want: "2026-01-03T00:00Z 2026-01-04T00:00Z 2026-01-10T00:00Z",
		},
		{
			name: "any letter case",
			text: "@Every 15M",
			from: "2026-01-01T00:07Z",
			want: "2026-01-01T00:15Z 2026-01-01T00:30Z",
		},
		{
			name: "leap day across a century",
			text: "0 0 29 FEB *",
			from: "2096-03-01T00:00Z",
			want: "2104-02-29T00:00Z",
		},
	} {
		s, err := Parse(c.text, time.UTC)
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}

		const layout = "2006-01-02T15:04Z"
		at, _ := time.Parse(layout, c.from)
		for want := range strings.FieldsSeq(c.want) {
			at = s.Next(at)
			if got := at.UTC().Format(layout); got != want {
				t.Errorf("%s: got %s, want %s", c.name, got, want)
			}
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{
		"", "hourly",
		"TZ=UTC", "TZ=UTC TZ=UTC", "TZ=Mars/Base @daily",
		"0 0 30 2 *", "0 30 * * *",
		"@every 10ms", "@every",
	} {
		if _, err := Parse(text, time.UTC); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func FuzzSchedule(f *testing.F) {
	seeds := []string{"*/5 * * * *", "TZ=Australia/Lord_Howe 15 2 * * 7", "@every 1s", "@weekly", "0 * 29 2 *"}
	for _, seed := range seeds {
		f.Add(seed, int64(1775300000))
	}
	f.Fuzz(func(t *testing.T, text string, seconds int64) {
		s, err := Parse(text, time.UTC)
		from := time.Unix(max(0, seconds%4e9), 0)
		if err == nil && !s.Next(from).After(from) {
			t.Fatalf("%q after %v gives %v", text, from, s.Next(from))
		}
	})
}
