// Package odcs reads Open Data Contract Standard 3 files into contracts. A
// quarter of real ones fail their own schema, so it takes any version's keys
// in any file, and warns where a slip would drop a rule.
package odcs

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract"
)

// Options are what the config says about a set of files.
type Options struct {
	// Home is the location of the tables in a file that has no server.
	Home contract.Table
	// Server picks a server by name.
	Server string
	// Platform is the type of server to prefer when Server is empty.
	Platform string
	// AnyServer takes the first server where several would do, as nothing will be queried.
	AnyServer bool
	// Env reads a variable that the config allows.
	Env func(name string) (string, bool)
}

// Parse returns the documents of a file that are ODCS contracts. If one is, they all must be.
func Parse(path string, data []byte, problems *problem.List) []*document.Value {
	documents, _ := document.ParseYAMLDocuments(path, data, problems)
	if !slices.ContainsFunc(documents, isContract) {
		return nil
	}

	var contracts []*document.Value
	for _, v := range documents {
		if isContract(v) {
			contracts = append(contracts, v)
		} else {
			v.Errorf("this YAML document is not an ODCS contract; " +
				"give it kind: DataContract, remove the --- above it, or move it to a file of its own")
		}
	}
	return contracts
}

// isContract reports whether a document is an ODCS contract, even one with a slip in its kind.
func isContract(file *document.Value) bool {
	if !file.IsMapping() {
		return false
	}
	kind := file.Get("kind")
	version := file.Get("apiVersion")
	if kind.IsScalar() && strings.EqualFold(kind.Word(), "DataContract") {
		return true
	}
	return version.IsScalar() && file.Get("schema").IsList()
}

// object is an entry of a file's schema, with the contract that is being built from it.
type object struct {
	*contract.Contract
	file string
	// document is the one of the file's YAML documents that holds the object.
	document *document.Value
	id       string
	// properties holds each property's stored name, by its path of names and by its path of ids.
	properties map[string]contract.Name
	// zones holds the columns' default time zones.
	zones         map[contract.Name]*time.Location
	relationships []relationship
}

type reader struct {
	Options
	objects []*object
}

// Read returns a contract for each object in the files. Relationships may cross between them.
func Read(files []*document.Value, options Options) []*contract.Contract {
	r := &reader{Options: options}
	for _, file := range files {
		r.readFile(file)
	}

	var contracts []*contract.Contract
	for _, o := range r.objects {
		r.resolveRelationships(o)
		contracts = append(contracts, o.Contract)
	}
	return contracts
}

func (r *reader) readFile(file *document.Value) {
	if !checkAPIVersion(file) {
		return
	}
	r.expandVariables(file.Get("schema"), file.Get("slaProperties"))
	home := r.location(file.Get("servers"))
	owners := readOwners(file.Get("team"))

	var objects []*object
	for _, v := range file.Get("schema").OneOrMany() {
		o := newObject(v, file, home, owners)
		o.read(v)
		if o.Name != "" {
			objects = append(objects, o)
		}
	}
	for _, o := range objects {
		o.prepareQueries(objects)
	}

	serviceLevels := file.Get("slaProperties").OneOrMany()
	if len(serviceLevels) > 0 && len(objects) == 0 {
		objects = []*object{newTablelessObject(file, owners)}
	}
	for _, v := range serviceLevels {
		readSLA(v, objects, file.Get("slaDefaultElement").Word())
	}

	r.objects = append(r.objects, objects...)
	file.WarnMisspelt("version", "status", "name", "id", "roles", "price", "terms")
}

// checkAPIVersion reports whether a file can be read as ODCS 3, and warns of a version that isn't known.
func checkAPIVersion(file *document.Value) bool {
	version := file.Get("apiVersion")
	number := strings.TrimPrefix(strings.ToLower(version.Word()), "v")
	startsWith := func(prefix string) bool { return strings.HasPrefix(number, prefix) }
	if startsWith("1") || startsWith("2") {
		version.Errorf("ODCS %s is not supported; convert the file to version 3", version.Word())
		return false
	}
	if !slices.ContainsFunc([]string{"3.0", "3.1", "3.2"}, startsWith) {
		at := document.First(version, file)
		at.Warnf("apiVersion %q is not one of 3.0 to 3.2; the file is read as 3.2", version.Word())
	}
	return true
}

// newObject returns the object for a schema entry, with no columns or clauses yet.
func newObject(v, file *document.Value, home contract.Table, owners []string) *object {
	name := v.Require("name", "give the table's name").Word()
	o := &object{
		file:       filepath.Clean(file.Pos.File),
		document:   file,
		id:         v.Get("id").Word(),
		properties: map[string]contract.Name{},
		zones:      map[contract.Name]*time.Location{},
	}
	o.Contract = &contract.Contract{
		Name:     name,
		Pos:      v.Pos,
		Explicit: true,
		Version:  file.Get("version").Word(),
		Status:   strings.ToLower(file.Get("status").Word()),
		Owners:   owners,
		Tags:     contract.Union(file.Get("tags").Words(), v.Get("tags").Words()),
	}

	physicalName := cmp.Or(v.Get("physicalName").Word(), name)
	table, rest, ok := contract.CutTable(physicalName)
	if !ok || rest != "" {
		table = contract.Table{Name: contract.Name{Text: physicalName}}
	}
	o.Table = table.WithDefaults(home)
	o.Personal = contract.SaysPersonal(o.Tags...) || contract.Classified(v.Get("classification").Word())
	return o
}

// newTablelessObject returns an object to hold the service levels of a file that has no schema.
func newTablelessObject(file *document.Value, owners []string) *object {
	return &object{Contract: &contract.Contract{
		Name:          cmp.Or(file.Get("name").Word(), file.Get("dataProduct").Word(), filepath.Base(file.Pos.File)),
		Pos:           file.Pos,
		Owners:        owners,
		NoTableReason: "the contract describes no table",
	}}
}

// unexpandedKeys hold text that can't change a check.
var unexpandedKeys = []string{
	"description", "examples", "implementation", "transformLogic", "customProperties", "authoritativeDefinitions",
}

// expandVariables reads ${VAR} wherever it could change a check. The placeholders of SQL rules are not variables.
func (r *reader) expandVariables(values ...*document.Value) {
	skip := func(key string) bool { return slices.Contains(unexpandedKeys, key) }
	lookUp := func(name string) (string, bool) {
		if placeholders[strings.ToLower(name)] != "" {
			return "${" + name + "}", true
		}
		return r.Env(name)
	}
	reportMissing := func(v *document.Value, name string) {
		v.Errorf("${%s} is not set, or not allowed; set it, and list it under allow_env in the config", name)
	}

	for _, v := range values {
		v.Walk(skip, func(scalar *document.Value) { scalar.Expand(lookUp, reportMissing) })
	}
}

// readOwners returns the team's name and its current owners, or all its current members if none has that role.
func readOwners(team *document.Value) []string {
	members := team
	var name []string
	if team.IsMapping() {
		members = team.Get("members")
		name = team.Get("name").Words()
	}

	var owners, everyone []string
	for _, member := range members.OneOrMany() {
		if !member.IsMapping() {
			everyone = append(everyone, member.Words()...)
			continue
		}
		if out := member.Get("dateOut").Word(); out != "" && out <= time.Now().Format(time.DateOnly) {
			continue
		}
		who := member.Get("username").Words()
		if role := strings.ToLower(member.Get("role").Word()); strings.Contains(role, "owner") || role == "dpo" {
			owners = append(owners, who...)
		}
		everyone = append(everyone, who...)
	}

	if len(owners) == 0 {
		owners = everyone
	}
	return contract.Union(name, owners)
}
