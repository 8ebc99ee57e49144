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
	"github.com/contractd/contractd/internal/contract"
)

// Options are what the config says about a set of files.
type Options struct {
	// Home is the location of the tables in a file that has no server.
	Home contract.Table
	// Server picks one by name. Otherwise those of type Platform are preferred.
	Server, Platform string
	// AnyServer takes the first where several would do, as nothing will be queried.
	AnyServer bool
	// Env reads a variable that the config allows.
	Env func(name string) (string, bool)
}

// IsContract reports whether a document is an ODCS contract, even one with a slip in its kind.
func IsContract(file *document.Value) bool {
	if !file.IsMapping() {
		return false
	}
	kind, version := file.Get("kind"), file.Get("apiVersion")
	return kind.IsScalar() && strings.EqualFold(kind.Word(), "DataContract") || version.IsScalar() && file.Get("schema").IsList()
}

// object is a schema entry, on its way to being a contract.
type object struct {
	*contract.Contract
	file, id string
	// properties holds each property's stored name, by its path of names and by its path of ids.
	properties map[string]contract.Name
	zones      map[contract.Name]*time.Location
	links      []link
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
		r.resolve(o)
		contracts = append(contracts, o.Contract)
	}
	return contracts
}

func (r *reader) readFile(file *document.Value) {
	version := file.Get("apiVersion")
	switch number := strings.TrimPrefix(strings.ToLower(version.Word()), "v"); {
	case strings.HasPrefix(number, "2"), strings.HasPrefix(number, "1"):
		version.Errorf("ODCS %s is not supported; convert the file to version 3", version.Word())
		return
	case !slices.ContainsFunc([]string{"3.0", "3.1", "3.2"}, func(known string) bool { return strings.HasPrefix(number, known) }):
		document.First(version, file).Warnf("apiVersion %q is not one of 3.0 to 3.2; the file is read as 3.2", version.Word())
	}
	r.expand(file.Get("schema"), file.Get("slaProperties"))
	home, owners, first := r.location(file.Get("servers")), readOwners(file.Get("team")), len(r.objects)
	for _, v := range file.Get("schema").OneOrMany() {
		name := v.Require("name", "give the table's name").Word()
		o := &object{file: filepath.Clean(file.Pos.File), id: v.Get("id").Word(), properties: map[string]contract.Name{}, zones: map[contract.Name]*time.Location{}}
		o.Contract = &contract.Contract{Name: name, Pos: v.Pos, Stated: true, Version: file.Get("version").Word(), Status: strings.ToLower(file.Get("status").Word()), Owners: owners, Tags: contract.Union(file.Get("tags").Words(), v.Get("tags").Words())}
		physical := cmp.Or(v.Get("physicalName").Word(), name)
		table, rest, ok := contract.CutTable(physical)
		if !ok || rest != "" {
			table = contract.Table{Name: contract.Name{Text: physical}}
		}
		o.Table, o.Personal = table.Within(home), contract.SaysPersonal(o.Tags...) || contract.Classified(v.Get("classification").Word())
		if o.read(v); name != "" {
			r.objects = append(r.objects, o)
		}
	}
	own := r.objects[first:]
	for _, o := range own {
		o.qualifyTables(own)
	}
	if sla := file.Get("slaProperties").OneOrMany(); len(sla) > 0 {
		if len(own) == 0 {
			name := cmp.Or(file.Get("name").Word(), file.Get("dataProduct").Word(), filepath.Base(file.Pos.File))
			own = []*object{{Contract: &contract.Contract{Name: name, Pos: file.Pos, Owners: owners, NoTable: "the contract describes no table"}}}
			r.objects = append(r.objects, own...)
		}
		for _, v := range sla {
			readSLA(v, own, file.Get("slaDefaultElement").Word())
		}
	}
	file.WarnMisspelt("version", "status", "name", "id", "roles", "price", "terms")
}

// expand reads ${VAR} wherever it could change a check. The placeholders of SQL rules are not variables.
func (r *reader) expand(values ...*document.Value) {
	for _, v := range values {
		v.Walk(func(key string) bool {
			return slices.Contains([]string{"description", "examples", "implementation", "transformLogic", "customProperties", "authoritativeDefinitions"}, key)
		}, func(scalar *document.Value) {
			scalar.Expand(func(name string) (string, bool) {
				if placeholders()[strings.ToLower(name)] != "" {
					return "${" + name + "}", true
				}
				return r.Env(name)
			}, func(v *document.Value, name string) {
				v.Errorf("${%s} is not set, or not allowed; set it, and list it under allow_env in the config", name)
			})
		})
	}
}

// Platform returns the kind of warehouse of a file's first server, or "".
func Platform(file *document.Value) string {
	return PlatformOf(append(file.Get("servers").OneOrMany(), nil)[0])
}

// PlatformOf returns a server's type under the name that the config uses.
func PlatformOf(server *document.Value) string {
	return strings.Replace(strings.ToLower(server.Get("type").Word()), "postgresql", "postgres", 1)
}

// location returns where the file's tables are.
func (r *reader) location(list *document.Value) contract.Table {
	servers := list.OneOrMany()
	narrow := func(keep func(v *document.Value) bool) []*document.Value {
		return slices.DeleteFunc(slices.Clone(servers), func(v *document.Value) bool { return !keep(v) })
	}
	if r.Server != "" && len(servers) > 0 {
		if servers = narrow(func(v *document.Value) bool { return strings.EqualFold(v.Get("server").Word(), r.Server) }); len(servers) == 0 {
			list.Errorf("there is no server named %q, which the config asks for", r.Server)
		}
	} else if ofPlatform := narrow(func(v *document.Value) bool { return PlatformOf(v) == r.Platform }); len(ofPlatform) > 0 {
		servers = ofPlatform
	} else if r.Home.Schema.Text != "" {
		// They describe some other system.
		servers = nil
	}
	var places []contract.Table
	for _, v := range servers {
		database, schema := document.First(v.Get("project"), v.Get("database"), v.Get("catalog")), document.First(v.Get("dataset"), v.Get("schema"))
		if PlatformOf(v) == "duckdb" {
			// There it is the file's path.
			database = nil
		}
		r.expand(database, schema)
		place := contract.Table{Database: contract.ParseName(database.Word()), Schema: contract.ParseName(schema.Word())}.Within(r.Home)
		if !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	if len(places) > 1 && !r.AnyServer {
		list.Errorf("these servers are in different places; say which to check with server: NAME on the config's contracts entry")
	}
	return append(places, r.Home)[0]
}

// readOwners returns the team's name and its current owners, or all its current members if none has that role.
func readOwners(team *document.Value) []string {
	members, name := team, []string(nil)
	if team.IsMapping() {
		members, name = team.Get("members"), team.Get("name").Words()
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
