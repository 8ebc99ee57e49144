// Package revision checks out the contract files of a git commit, for diff.
package revision

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract/dbt"
)

// Revision is a commit's files, checked out in a folder of their own. The repository's index and work tree are left alone.
type Revision struct {
	ref, commit, top, dir string
}

// ErrNotFound means that git knows no such ref here.
var ErrNotFound = errors.New("no such git ref")

// Open finds a ref in the repository around the current folder. The caller closes it.
func Open(ctx context.Context, ref string) (*Revision, error) {
	r := &Revision{ref: ref}
	found, err := r.git(ctx, "", "rev-parse", "--show-toplevel", "--verify", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotFound, err)
	}
	r.top, r.commit, _ = strings.Cut(strings.TrimSpace(found), "\n")
	if r.dir, err = os.MkdirTemp("", "contractd-diff-"); err != nil {
		return nil, err
	}
	if _, err := r.git(ctx, "", "read-tree", r.commit); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Close removes the checked-out files.
func (r *Revision) Close() { _ = os.RemoveAll(r.dir) }

func (r *Revision) tree() string { return filepath.Join(r.dir, "tree") + string(filepath.Separator) }

func (r *Revision) git(ctx context.Context, input string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--literal-pathspecs"}, args...)...)
	var complaint bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr = r.top, strings.NewReader(input), &complaint
	if r.dir != "" {
		cmd.Env = append(os.Environ(), "GIT_INDEX_FILE="+filepath.Join(r.dir, "index"))
	}
	output, err := cmd.Output()
	if err != nil && complaint.Len() > 0 {
		err = errors.New("git: " + strings.TrimSpace(complaint.String()))
	}
	return string(output), err
}

// Named writes the checked-out paths in text as git would name them.
func (r *Revision) Named(text string) string { return strings.ReplaceAll(text, r.tree(), r.ref+":") }

// Config returns the commit's own version of a config, with its paths as they would be in the work tree. It is nil if there is none that can be read.
func (r *Revision) Config(ctx context.Context, path string, wiring config.Wiring) *config.Config {
	if path == "" {
		return nil
	}
	then, err := r.Sources(ctx, []config.Source{{Path: path}})
	if err != nil || len(then) == 0 {
		return nil
	}
	// Only its contracts and overrides are used, so its other faults don't matter.
	cfg := config.Read(then[0].Path, wiring, config.Needs{}, &problem.List{})
	for i := 0; cfg != nil && i < len(cfg.Sources); i++ {
		if inside, isInside := strings.CutPrefix(cfg.Sources[i].Path+string(filepath.Separator), r.tree()); isInside {
			cfg.Sources[i].Path = filepath.Join(r.top, inside)
		}
	}
	return cfg
}

// Sources checks out what sources name, and returns them pointed at that. One that is new since the commit is left out.
func (r *Revision) Sources(ctx context.Context, sources []config.Source) (then []config.Source, err error) {
	for _, source := range sources {
		here, err := filepath.Abs(".")
		if err == nil {
			here, err = filepath.EvalSymlinks(here)
		}
		path := source.Path
		if !filepath.IsAbs(path) {
			path = filepath.Join(here, path)
		}
		inside, relErr := filepath.Rel(r.top, path)
		if err != nil || relErr != nil || !filepath.IsLocal(inside) {
			return nil, fmt.Errorf("%s is outside the git repository, so it has no %s; pass it with --with", source.Path, r.ref)
		}
		root := inside
		if _, err := os.Stat(path); err != nil && strings.ContainsAny(inside, "*?[{") || filepath.Base(path) == dbt.ProjectFile {
			root, _ = doublestar.SplitPattern(filepath.ToSlash(inside))
		}
		files, err := r.git(ctx, "", "ls-files", "-z", "--", root)
		if err != nil {
			return nil, err
		}
		if files == "" {
			if ignored, _ := r.git(ctx, "", "ls-files", "--others", "--ignored", "--exclude-standard", "--", root); ignored != "" {
				return nil, fmt.Errorf("git ignores %s, so %s has no copy of it; name the dbt project's folder instead, or compare two manifests", source.Path, r.ref)
			}
			continue
		}
		if err := r.checkOut(ctx, files); err != nil {
			return nil, err
		}
		source.Path, source.MayBeEmpty = filepath.Join(r.tree(), inside), true
		source.Pos = problem.Pos{File: source.Path}
		then = append(then, source)
	}
	return then, nil
}

// checkOut also gives each dbt project today's installed packages, which git seldom has.
func (r *Revision) checkOut(ctx context.Context, files string) error {
	if _, err := r.git(ctx, files, "checkout-index", "--force", "--stdin", "-z", "--prefix", r.tree()); err != nil {
		return err
	}
	for _, file := range slices.DeleteFunc(strings.Split(files, "\x00"), func(file string) bool { return filepath.Base(file) != dbt.ProjectFile }) {
		packages := filepath.Join(filepath.Dir(file), "dbt_packages")
		if from, to := filepath.Join(r.top, packages), filepath.Join(r.tree(), packages); isDir(from) && !isDir(to) {
			if err := os.CopyFS(to, os.DirFS(from)); err != nil {
				return err
			}
		}
	}
	return nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
