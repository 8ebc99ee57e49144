package bigquery

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	rest "google.golang.org/api/bigquery/v2"

	"github.com/contractd/contractd/internal/warehouse"
)

// decodeRows turns the API's rows into an Answer's, up to warehouse.MaxRows.
func decodeRows(schema *rest.TableSchema, rows []*rest.TableRow) ([][]any, error) {
	var decoded [][]any
	for _, row := range rows[:min(len(rows), warehouse.MaxRows)] {
		if schema == nil || len(row.F) != len(schema.Fields) {
			return nil, errors.New("its rows don't match its schema")
		}

		values := make([]any, len(row.F))
		for i, field := range schema.Fields {
			value, err := decodeValue(field.Type, row.F[i].V)
			if err != nil {
				// The parser's error would quote the value.
				return nil, fmt.Errorf("%s is not a valid %s", field.Name, field.Type)
			}
			values[i] = value
		}
		decoded = append(decoded, values)
	}
	return decoded, nil
}

// decodeValue reads one cell. The API spells every scalar as a string.
func decodeValue(fieldType string, cell any) (any, error) {
	text, isScalar := cell.(string)
	if !isScalar {
		return warehouse.ToAnswerValue(cell), nil
	}

	switch fieldType {
	case "INTEGER", "INT64":
		return strconv.ParseInt(text, 10, 64)
	case "FLOAT", "FLOAT64", "NUMERIC", "BIGNUMERIC":
		return strconv.ParseFloat(text, 64)
	case "BOOLEAN", "BOOL":
		return strconv.ParseBool(text)
	case "TIMESTAMP":
		micros, err := strconv.ParseInt(text, 10, 64)
		return warehouse.Time{Time: time.UnixMicro(micros).UTC(), Family: warehouse.Zoned}, err
	case "DATETIME":
		at, err := time.Parse("2006-01-02T15:04:05", text)
		return warehouse.Time{Time: at, Family: warehouse.Zoneless}, err
	case "DATE":
		at, err := time.Parse(time.DateOnly, text)
		return warehouse.Time{Time: at, Family: warehouse.Date}, err
	}
	return text, nil
}
