package store

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/contractd/contractd/internal/testbed"
)

func leadAt(t *testing.T, path string) (*Store, error) {
	return fixture{T: t, location: path}.open().AcquireLease(t.Context(), "test", time.Minute)
}

func wantInUse(t *testing.T, path string) {
	t.Helper()
	if _, err := leadAt(t, path); !errors.Is(err, ErrInUse) {
		t.Errorf("%s: got %v, want it in use", path, err)
	}
}

func TestTheSQLiteLockFollowsLinks(t *testing.T) {
	names := []string{"data/sub/store.db", "file", "chain", "folder/store.db", "folder/../sub/store.db"}
	for _, firstName := range names[:4] {
		t.Run(firstName, func(t *testing.T) {
			// Every link dangles until the first store is opened.
			t.Chdir(t.TempDir())
			testbed.Must(t, os.Symlink("data/sub/store.db", "file"))
			testbed.Must(t, os.Symlink(must(filepath.Abs("file")), "chain"))
			testbed.Must(t, os.Symlink("data/sub", "folder"))

			leader := must(leadAt(t, firstName))
			for _, name := range names {
				wantInUse(t, name)
			}
			testbed.Must(t, leader.ReleaseLease(t.Context()))
			testbed.Must(t, must(leadAt(t, "chain")).ReleaseLease(t.Context()))
		})
	}
}

func TestTheLockOfAnEarlierReleaseStillHolds(t *testing.T) {
	t.Chdir(t.TempDir())
	testbed.Must(t, os.Symlink("store.db", "link"))
	for _, name := range []string{"store.db", "link"} {
		earlier := flock.New(name + ".lock")
		testbed.Must(t, earlier.Lock())
		wantInUse(t, name)
		wantInUse(t, "link")
		testbed.Must(t, earlier.Unlock())
	}
}

func TestALoopOfLinksIsRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	testbed.Must(t, os.Symlink("loop/store.db", "loop"))
	if _, err := Open(t.Context(), "loop"); err == nil {
		t.Error("it opened")
	}
}
