package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// maxLinks ends a loop of symbolic links.
const maxLinks = 40

// followLinks returns the path that all the names of a file share. The file and its folders need not exist yet.
func followLinks(path string, linksLeft int) (string, error) {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved, nil
	}
	if linksLeft == 0 {
		return "", errors.New("its symbolic links form a loop; point them at a file")
	}

	// Paths aren't cleaned before their links are followed, as ".." after a link means the target's parent.
	const separator = string(filepath.Separator)
	dir, name := filepath.Split(strings.TrimRight(path, separator))
	if name == "" {
		return path, nil
	}
	dir, err := followLinks(dir, linksLeft)
	if err != nil {
		return "", err
	}

	path = filepath.Join(dir, name)
	target, err := os.Readlink(path)
	if isLink := err == nil; !isLink {
		return path, nil
	}
	if dir != "" && !filepath.IsAbs(target) {
		target = dir + separator + target
	}
	return followLinks(target, linksLeft-1)
}

// fileLocks keep a second daemon off an SQLite store.
type fileLocks []*flock.Flock

// lockSQLite locks the store that path leads to, or returns ErrInUse.
func lockSQLite(path string) (fileLocks, error) {
	resolved, err := followLinks(path, maxLinks)
	if err != nil {
		return nil, err
	}
	locks := fileLocks{flock.New(resolved + ".lock")}

	// Earlier releases put their lock beside a link to the file, and one of them may be running.
	info, err := os.Lstat(path)
	isLink := err == nil && info.Mode()&os.ModeSymlink != 0
	if _, err := os.Stat(path + ".lock"); isLink && err == nil {
		locks = append(locks, flock.New(path+".lock"))
	}

	for _, lock := range locks {
		isLocked, err := lock.TryLock()
		if err == nil && !isLocked {
			err = fmt.Errorf("%w %s; stop it, or move the store to PostgreSQL to run replicas", ErrInUse, path)
		}
		if err != nil {
			return nil, errors.Join(err, locks.unlock())
		}
	}
	return locks, nil
}

func (l fileLocks) unlock() (err error) {
	for _, lock := range l {
		err = errors.Join(err, lock.Unlock())
	}
	return err
}
