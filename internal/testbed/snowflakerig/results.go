package snowflakerig

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"strings"
)

// selectStatement is the type of the only statements that answer in Arrow. SHOW and the rest always use JSON.
const selectStatement = 0x1000

// column is an entry of a result's rowtype.
type column struct {
	Name  string
	Type  string
	Scale int
}

// row holds the engine's text for each value, with floats in full.
type row []*string

// resultData turns what the engine gave for a statement into the data of its answer.
func (r *Rig) resultData(st *statement) (object, error) {
	given := st.outcome.Data
	var statementType int
	var columns []column
	var rows []row
	err := errors.Join(
		json.Unmarshal(given["statementTypeId"], &statementType),
		json.Unmarshal(given["rowtype"], &columns),
		json.Unmarshal(given["rowset"], &rows),
	)
	if err != nil {
		return nil, err
	}

	data := object{}
	for name, value := range given {
		data[name] = value
	}
	delete(data, "rowset")
	parts := r.storage.split(rows)
	data["returned"] = len(parts[0])

	if statementType != selectStatement || strings.EqualFold(st.Parameters["GO_QUERY_RESULT_FORMAT"], "JSON") {
		cutFloats(columns, rows)
		data["queryResultFormat"] = "json"
		data["rowset"] = parts[0]
		return data, r.storage.offer(data, parts[1:], encodeJSON)
	}

	encode := func(rows []row) ([]byte, error) { return encodeArrow(columns, rows) }
	data["queryResultFormat"] = "arrow"
	data["rowsetBase64"] = ""
	if len(parts[0]) > 0 {
		stream, err := encode(parts[0])
		if err != nil {
			return nil, err
		}
		data["rowsetBase64"] = base64.StdEncoding.EncodeToString(stream)
	}
	return data, r.storage.offer(data, parts[1:], encode)
}

// cutFloats keeps the ten digits that Snowflake prints of a FLOAT.
func cutFloats(columns []column, rows []row) {
	for _, r := range rows {
		for i, cell := range r {
			if cell == nil || columns[i].Type != "real" {
				continue
			}
			if number, _ := strconv.ParseFloat(*cell, 64); !math.IsInf(number, 0) {
				*cell = strconv.FormatFloat(number, 'g', 10, 64)
			}
		}
	}
}

// encodeJSON writes a chunk, which is a list of rows without its brackets.
func encodeJSON(rows []row) ([]byte, error) {
	list, err := json.Marshal(rows)
	if err != nil {
		return nil, err
	}
	return list[1 : len(list)-1], nil
}
