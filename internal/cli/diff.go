package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/contractd/contractd/internal/cli/report"
	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract/diff"
	"github.com/contractd/contractd/internal/contract/diff/revision"
	"github.com/contractd/contractd/internal/project"
)

func (a *app) diff() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff OLD [NEW]",
		Short: "Show what changed in the contracts, and who is hit",
		Long: `Compare two sets of contracts, with no connection. Each is a manifest, a dbt
project, a contract file, a folder or a glob. OLD may instead be a git ref, which
is compared with NEW in the working tree: by default the config's contracts, or
this folder. It exits 1 on a breaking change.`,
		Example: "  contractd diff origin/main .\n  contractd diff prod/manifest.json target/manifest.json --with ../finance/target/manifest.json --format markdown",
		Args:    cobra.RangeArgs(1, 2),
	}
	format := formatFlag(cmd, "markdown")
	platform := cmd.Flags().String("platform", "", "the kind of warehouse, which decides whether two types are the same (default: what the files or the config say)")
	with := cmd.Flags().StringArray("with", nil, "another project of the mesh, whose models may read these; repeat for more")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := a.optionalConfig(config.Needs{})
		if err != nil {
			return err
		}
		sides := diffSides{wiring: a.Wiring, config: cfg, platform: *platform, with: *with}
		old, current, err := sides.read(cmd.Context(), args)
		if err != nil {
			return err
		}
		if len(old.Suites)+len(current.Suites) == 0 {
			return unchecked(errors.New("nothing to compare: neither side holds a contract, constraint, test or freshness rule"))
		}
		d := report.NewDiff(diff.Diff(diff.Shapes(old.Declared().Items), current.Declared(), time.Now()))
		if format.value == "markdown" {
			err = unchecked(report.DiffMarkdown(a.stdout, d))
		} else {
			err = a.write(format, d, func(t report.Text) { t.Diff(d) })
		}
		if err == nil && d.Breaking > 0 {
			return exitError{code: exitFailed}
		}
		return err
	}
	return cmd
}

// diffSides reads the two sides of a diff alike.
type diffSides struct {
	wiring   config.Wiring
	config   *config.Config
	platform string
	with     []string
}

func (s diffSides) read(ctx context.Context, args []string) (old, current *project.Project, err error) {
	now := s.sources(args[1:])
	if len(now) == 0 && len(s.config.Sources) > 0 {
		now = s.config.Sources
	} else if len(now) == 0 {
		now = s.sources([]string{"."})
	}
	before := s
	then, named := s.sources(args[:1]), func(text string) string { return text }
	if _, statErr := os.Stat(args[0]); len(args) == 1 || statErr != nil && !strings.ContainsAny(args[0], "*?[") {
		commit, err := revision.Open(ctx, args[0])
		if errors.Is(err, revision.ErrNotFound) && statErr == nil {
			return nil, nil, fmt.Errorf("name the new contracts too: contractd diff %s NEW", args[0])
		} else if err != nil {
			return nil, nil, fmt.Errorf("%s is neither a path nor a git ref; check it, or fetch the branch (%w)", args[0], err)
		}
		defer commit.Close()
		then = now
		if cfg := commit.Config(ctx, s.config.Path, s.wiring); cfg != nil {
			if before.config = cfg; len(args) == 1 {
				then = slices.Clone(cfg.Sources)
			}
			for i := range then {
				// Its profile and variables may not be in git, and today's must give both sides the same schemas.
				if j := slices.IndexFunc(now, func(source config.Source) bool { return source.Warehouse == then[i].Warehouse }); j >= 0 && then[i].Target.Home.Schema.Text == "" {
					then[i].Target = now[j].Target
				}
			}
		}
		if then, err = commit.Sources(ctx, then); err != nil {
			return nil, nil, err
		}
		named, now = commit.Named, slices.Clone(now)
		for i := range now {
			// What the commit had may all have been deleted.
			now[i].MayBeEmpty = len(then) > 0
		}
	}
	if current, err = s.load(now); err != nil {
		return nil, nil, err
	}
	before.platform = current.Config.Warehouses[0].Name
	if old, err = before.load(then); err != nil {
		return nil, nil, errors.New(named(err.Error()))
	}
	return old, current, nil
}

func (s diffSides) sources(paths []string) (sources []config.Source) {
	for _, path := range paths {
		source := config.Source{}
		if len(s.config.Sources) > 0 {
			source = s.config.Sources[0]
		}
		source.Path, source.Pos = path, problem.Pos{File: path}
		sources = append(sources, source)
	}
	return sources
}

func (s diffSides) load(sources []config.Source) (*project.Project, error) {
	cfg, problems := *s.config, &problem.List{}
	cfg.Sources = slices.Concat(sources, s.sources(s.with))
	for i := range cfg.Sources {
		// Schemas are not compared, so a project needn't be able to work out its own.
		target := &cfg.Sources[i].Target
		target.Home.Schema.Text, target.AppendsSchema = cmp.Or(target.Home.Schema.Text, "any"), !target.ReplacesSchema
	}
	fallback := project.AnyPlatform
	if len(cfg.Warehouses) == 1 {
		fallback = cfg.Warehouses[0].Platform.Name
	}
	p, err := project.LoadOffline(&cfg, project.Offline{Platforms: s.wiring.Platforms, Name: s.platform, Fallback: fallback}, problems)
	return p, cmp.Or(problems.Err(), err)
}
