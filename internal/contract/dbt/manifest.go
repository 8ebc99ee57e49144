package dbt

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
)

// The manifest schemas that are known. dbt 2.0 also declares the newest.
const oldestSchema, newestSchema = 9, 12

// manifestEntry is the fields of a node, source, exposure or group that are read.
type manifestEntry struct {
	ResourceType     string `json:"resource_type"`
	PackageName      string `json:"package_name"`
	Name             string
	SourceName       string `json:"source_name"`
	RelationName     string `json:"relation_name"`
	Database, Schema string
	Alias            string
	Identifier       string
	PatchPath        string `json:"patch_path"`
	OriginalFilePath string `json:"original_file_path"`
	Group            string
	AttachedNode     string          `json:"attached_node"`
	CompiledCode     string          `json:"compiled_code"`
	Test             *document.Value `json:"test_metadata"`
	Type, URL        string
	Access, Language string
	RawCode          string                           `json:"raw_code"`
	DependsOn        struct{ Nodes, Macros []string } `json:"depends_on"`

	Version              *document.Value
	LatestVersion        *document.Value `json:"latest_version"`
	Config, Meta, Tags   *document.Value
	SourceMeta           *document.Value `json:"source_meta"`
	Columns, Constraints *document.Value
	DeprecationDate      *document.Value `json:"deprecation_date"`
	Owner, Freshness     *document.Value
	LoadedAtField        *document.Value `json:"loaded_at_field"`
	LoadedAtQuery        *document.Value `json:"loaded_at_query"`
}

// manifestReader decodes one entry at a time, as most of a manifest is of no use here.
type manifestReader struct {
	path    string
	data    []byte
	decoder *json.Decoder
	project *Project
	// line is the number of the line that holds byte counted.
	line, counted int
	schema        string
	recipes       recipes
}

var (
	manifestMarker = regexp.MustCompile(`"dbt_schema_version"\s*:\s*"[^"]*manifest`)
	schemaVersion  = regexp.MustCompile(`manifest\\?/v(\d+)`)
)

// IsManifest reports whether JSON text says that it is a dbt manifest.
func IsManifest(data []byte) bool { return manifestMarker.Match(data) }

// ReadManifest reads the text of a manifest.json.
func ReadManifest(path string, data []byte, problems *problem.List) *Project {
	r := &manifestReader{path: path, data: data, decoder: json.NewDecoder(bytes.NewReader(data)), project: newProject(problems), line: 1, recipes: recipes{}}
	if err := r.eachKey(r.section); err != nil {
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = errors.New("it ends too early, as when dbt is still writing it")
		}
		problems.Errorf(r.pos(""), "not a valid manifest: %v; write it again with dbt parse", err)
		return newProject(problems)
	}
	for _, n := range r.project.nodes {
		n.contract.Node.SourceHash = r.recipes.of(n.id)
	}
	version := 0
	if match := schemaVersion.FindStringSubmatch(r.schema); match != nil {
		version, _ = strconv.Atoi(match[1])
	}
	if pos := (problem.Pos{File: path, Line: 1}); version < oldestSchema {
		problems.Errorf(pos, "manifest schema v%d is too old; write it again with dbt 1.5 or later", version)
	} else if version > newestSchema {
		problems.Warnf(pos, "manifest schema v%d is read as v%d, the newest known; compare the plan with your project", version, newestSchema)
	}
	return r.project
}

func (r *manifestReader) pos(within string) problem.Pos {
	offset := int(r.decoder.InputOffset())
	r.line += bytes.Count(r.data[r.counted:offset], []byte("\n"))
	r.counted = offset
	return problem.Pos{File: r.path, Line: r.line, Within: within}
}

// eachKey calls visit with the decoder at each value of an object. Null counts as an empty one.
func (r *manifestReader) eachKey(visit func(key string) error) error {
	open, err := r.decoder.Token()
	if err != nil || open == nil {
		return err
	}
	if open != json.Delim('{') {
		return fmt.Errorf("expected an object, found %v", open)
	}
	for r.decoder.More() {
		key, err := r.decoder.Token()
		if err != nil {
			return err
		}
		if err := visit(fmt.Sprint(key)); err != nil {
			return err
		}
	}
	_, err = r.decoder.Token()
	return err
}

func (r *manifestReader) section(name string) error {
	var skipped json.RawMessage
	switch name {
	case "metadata":
		var metadata struct {
			Schema  string `json:"dbt_schema_version"`
			Adapter string `json:"adapter_type"`
		}
		err := r.decoder.Decode(&metadata)
		r.schema, r.project.Adapter = metadata.Schema, metadata.Adapter
		return err
	case "nodes", "sources", "exposures", "groups":
		return r.eachKey(r.entry)
	case "macros":
		return r.eachKey(func(id string) error {
			var macro struct {
				SQL       string                    `json:"macro_sql"`
				DependsOn struct{ Macros []string } `json:"depends_on"`
			}
			err := r.decoder.Decode(&macro)
			r.recipes[id] = &recipe{digest: digest(macro.SQL), macros: macro.DependsOn.Macros}
			return err
		})
	case "disabled":
		return r.eachKey(func(id string) error {
			if parts := strings.SplitN(id, ".", 3); len(parts) == 3 && parts[0] != "test" {
				r.project.Disabled = append(r.project.Disabled, parts[2])
			}
			return r.decoder.Decode(&skipped)
		})
	case "docs":
		return r.eachKey(func(string) error { return r.decoder.Decode(&skipped) })
	}
	return r.decoder.Decode(&skipped)
}

func (r *manifestReader) entry(id string) error {
	pos := r.pos(id)
	var e manifestEntry
	if err := r.decoder.Decode(&e); err != nil {
		return fmt.Errorf("in %s: %w", id, err)
	}
	if file := cmp.Or(e.PatchPath, e.OriginalFilePath); file != "" {
		pos.Within += ", from " + strings.TrimPrefix(file, e.PackageName+"://")
	}
	for _, v := range []*document.Value{
		e.Version, e.LatestVersion, e.Config, e.Meta, e.Tags, e.SourceMeta, e.Columns, e.Constraints, e.Owner, e.Freshness, e.LoadedAtField, e.LoadedAtQuery, e.Test, e.DeprecationDate,
	} {
		v.Place(pos, r.project.problems)
	}

	var n *node
	switch e.ResourceType {
	case model, source, seed, snapshot:
		if !e.Config.Get("enabled").Bool(true) {
			r.project.Disabled = append(r.project.Disabled, e.resource(pos).ref.String())
			return nil
		}
		n = newNode(e.resource(pos))
		r.recipes[id] = &recipe{digest: digest(e.RawCode), macros: e.DependsOn.Macros}
	case exposure:
		n = newExposure(e.PackageName, e.Name, e.Type, e.URL, e.Owner)
	case "test":
		r.project.tests = append(r.project.tests, e.test(pos))
		return nil
	case "group":
		r.project.addGroup(e.Name, e.Owner)
		return nil
	default:
		return nil
	}
	n.id, n.parentIDs = id, e.DependsOn.Nodes
	r.project.add(n)
	return nil
}

func (e *manifestEntry) resource(pos problem.Pos) resource {
	r := resource{
		kind:        e.ResourceType,
		ref:         reference{project: e.PackageName, source: e.SourceName, name: e.Name, version: e.Version.Word()},
		latest:      e.Version.Word() == e.LatestVersion.Word(),
		pos:         pos,
		generated:   true,
		config:      e.Config,
		meta:        document.Overlay(e.SourceMeta, e.Meta, e.Config.Get("meta")),
		group:       cmp.Or(e.Group, e.Config.Get("group").Word()),
		tags:        contract.Union(e.Tags.Words(), e.Config.Get("tags").Words()),
		constraints: e.Constraints.Items(),
		access:      e.Access,
		deprecated:  e.DeprecationDate,
		code:        cmp.Or(e.CompiledCode, e.RawCode),
		python:      e.Language == "python",
	}
	// relation_name carries the adapter's quoting, which decides the case of each part.
	table, rest, ok := contract.CutTable(e.RelationName)
	if r.table = table; !ok || rest != "" {
		r.table = contract.Table{
			Database: contract.ParseName(e.Database),
			Schema:   contract.ParseName(e.Schema),
			Name:     contract.ParseName(cmp.Or(e.Identifier, e.Alias, e.Name)),
		}
	}
	for _, column := range e.Columns.Entries() {
		r.columns = append(r.columns, column.Value)
	}
	if e.ResourceType == source {
		r.freshness = sourceFreshness{
			limits: document.First(e.Freshness, e.Config.Get("freshness")),
			field:  document.First(e.LoadedAtField, e.Config.Get("loaded_at_field")),
			query:  document.First(e.LoadedAtQuery, e.Config.Get("loaded_at_query")),
		}
	}
	return r
}

func (e *manifestEntry) test(pos problem.Pos) test {
	t := test{name: e.Name, singular: !e.Test.IsSet(), pos: pos, compiled: strings.TrimSpace(e.CompiledCode), onID: e.AttachedNode}
	t.jinja.Target.Env = func(string) (string, bool, error) { return "", false, nil }
	// Every test has these, and they are held until all is read, so those at dbt's defaults are dropped.
	defaults := map[string]string{"enabled": "true", "severity": "ERROR", "where": "", "warn_if": "!= 0", "error_if": "!= 0", "fail_calc": "count(*)"}
	t.config = e.Config.Keep(func(entry document.Entry) bool {
		usual, read := defaults[entry.Key]
		return read && entry.Value.IsScalar() && entry.Value.Text() != usual
	})
	if t.singular {
		t.onID, t.recipe = append(e.DependsOn.Nodes, "")[0], testRecipe(e.RawCode)
		return t
	}
	kwargs := e.Test.Get("kwargs")
	t.name, t.args = strings.TrimPrefix(e.Test.Get("namespace").Word()+"."+e.Test.Get("name").Word(), "."), arguments(kwargs)
	t.column = t.args.Get("column_name").Word()
	// A source's test has no attached node, and its dependencies may start with a key's target.
	t.on, _, _ = cutReference(anyCall.FindString(kwargs.Get("model").Word()))
	return t
}
