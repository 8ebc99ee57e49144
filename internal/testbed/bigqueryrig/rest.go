package bigqueryrig

import (
	"encoding/json"
	"net/http"

	bq "google.golang.org/api/bigquery/v2"
)

const apiRoot = "/bigquery/v2"

func (r *Rig) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+tokenPath, r.accounts.exchange)
	mux.Handle("POST /v1/projects/-/serviceAccounts/{call}", serveJSON(r.accounts.impersonate))
	mux.Handle("/", serveJSON(func(req *http.Request) (any, error) {
		return nil, unsupported(req.Method + " " + req.URL.Path)
	}))
	route := func(method, path string, handle func(req *http.Request, account string) (any, error)) {
		mux.Handle(method+" "+apiRoot+"/projects/{project}"+path, serveJSON(func(req *http.Request) (any, error) {
			account, err := r.admit(req)
			if err != nil {
				return nil, err
			}
			return handle(req, account)
		}))
	}
	route(http.MethodPost, "/jobs", r.insertJob)
	route(http.MethodGet, "/jobs/{job}", r.getJob)
	route(http.MethodPost, "/jobs/{job}/cancel", r.cancelJob)
	route(http.MethodPost, "/queries", r.query)
	route(http.MethodGet, "/queries/{job}", r.getQueryResults)
	route(http.MethodGet, "/datasets/{dataset}", r.getDataset)
	route(http.MethodGet, "/datasets/{dataset}/tables", r.listTables)
	route(http.MethodGet, "/datasets/{dataset}/tables/{table}", r.getTable)
	route(http.MethodGet, "/datasets/{dataset}/tables/{table}/rowAccessPolicies", r.listRowAccessPolicies)
	return mux
}

func (r *Rig) admit(req *http.Request) (account string, err error) {
	account, err = r.accounts.authenticate(req, bigQueryScope)
	if err != nil {
		return "", err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if fault, ok := shift(&r.httpFaults); ok {
		return "", fault
	}
	return account, nil
}

func serveJSON(handle func(*http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		reply, err := handle(req)
		if err != nil {
			failure := asAPIError(err)
			writeJSON(w, failure.status, failure.body())
			return
		}
		writeJSON(w, http.StatusOK, reply)
	}
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json; charset=UTF-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have hung up
}

func readJSON(req *http.Request, into any) error {
	if err := json.NewDecoder(req.Body).Decode(into); err != nil {
		return invalid("Invalid JSON payload received. %v", err)
	}
	return nil
}

func nameInPath(req *http.Request) tableName {
	return tableName{req.PathValue("project"), req.PathValue("dataset"), req.PathValue("table")}
}

func (r *Rig) getDataset(req *http.Request, account string) (any, error) {
	name := nameInPath(req)
	if err := r.accounts.rights(account).needOnDataset("bigquery.datasets.get", name); err != nil {
		return nil, err
	}
	r.warehouse.mu.Lock()
	defer r.warehouse.mu.Unlock()
	return r.warehouse.dataset(name)
}

func (r *Rig) listTables(req *http.Request, account string) (any, error) {
	if _, err := r.getDataset(req, account); err != nil {
		return nil, err
	}
	r.warehouse.mu.Lock()
	defer r.warehouse.mu.Unlock()
	var list bq.TableList
	for name := range r.warehouse.tables {
		if name.datasetID() == nameInPath(req).datasetID() {
			list.Tables = append(list.Tables, &bq.TableListTables{TableReference: name.reference()})
		}
	}
	return list, nil
}

func (r *Rig) getTable(req *http.Request, account string) (any, error) {
	return r.describe(req, account, "bigquery.tables.get", func(t *storedTable) any { return t.meta })
}

func (r *Rig) listRowAccessPolicies(req *http.Request, account string) (any, error) {
	return r.describe(req, account, "bigquery.rowAccessPolicies.list", func(t *storedTable) any {
		var list bq.ListRowAccessPoliciesResponse
		for _, policy := range t.policies {
			list.RowAccessPolicies = append(list.RowAccessPolicies, &bq.RowAccessPolicy{
				FilterPredicate: policy.filter,
				RowAccessPolicyReference: &bq.RowAccessPolicyReference{
					ProjectId: t.name.project, DatasetId: t.name.dataset, TableId: t.name.table, PolicyId: policy.id,
				},
			})
		}
		return list
	})
}

// describe encodes part of a table under the lock, since a write may change it afterwards.
func (r *Rig) describe(
	req *http.Request, account, permission string, part func(*storedTable) any,
) (json.RawMessage, error) {
	name := nameInPath(req)
	if err := r.accounts.rights(account).needOnTable(permission, name); err != nil {
		return nil, err
	}
	r.warehouse.mu.Lock()
	defer r.warehouse.mu.Unlock()
	t, err := r.warehouse.table(name)
	if err != nil {
		return nil, err
	}
	return json.Marshal(part(t))
}
