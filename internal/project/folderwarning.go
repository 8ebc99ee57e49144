package project

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/contractd/contractd/internal/config"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract/dbt"
)

// warnOfFolderLimits gives one warning for all that a dbt project's folder can't give, with the way to its manifest.
func warnOfFolderLimits(source config.Source, project *dbt.Project, problems *problem.List) {
	if project.Folder == nil {
		return
	}

	var losses []string
	limits := project.FolderLimits()
	if limits.Promises > 0 {
		losses = append(losses, english.Plural(limits.Promises, "promise", "")+" untestable")
	}
	if limits.Models > 0 {
		losses = append(losses, "the meta, tags or group of "+english.Plural(limits.Models, "model", "")+" unread")
	}
	if len(losses) == 0 {
		return
	}

	pos := problem.Pos{File: filepath.Join(project.Folder.Dir, dbt.ProjectFile), Line: 1}
	problems.Warnf(pos, "reading this project without dbt leaves %s. Run `%s` in its folder, and %s",
		strings.Join(losses, ", and "), dbt.CompileCommand(source.Target.Name), manifestStep(source, project.Folder))
}

// manifestStep says how to read a folder's manifest in place of the folder.
func manifestStep(source config.Source, folder *dbt.Folder) string {
	manifest := folder.ManifestPath()
	// A source with no line is an argument of the command.
	if source.Pos.Line == 0 {
		return "name " + manifest + " instead"
	}
	if relative, err := filepath.Rel(filepath.Dir(source.Pos.File), manifest); err == nil {
		manifest = relative
	}
	return fmt.Sprintf("write `path: %s` at %s:%d", filepath.ToSlash(manifest), source.Pos.File, source.Pos.Line)
}
