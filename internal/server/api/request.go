package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"

	"github.com/contractd/contractd/internal/config/document"
)

func readBody(r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	return document.AsUTF8(body)
}

// decode reads JSON strictly, since a misspelt field would quietly change the request.
// An empty body counts as an empty object.
func decode(body []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()

	err := decoder.Decode(into)
	if err != nil && !errors.Is(err, io.EOF) {
		return badRequestf("the body is not what /api/v1/openapi.yaml describes: %v", err)
	}
	return nil
}

func decodeBody(r *http.Request, into any) error {
	body, err := readBody(r)
	if err != nil {
		return err
	}
	return decode(body, into)
}

// stringList is a JSON list of strings, or one string.
type stringList []string

func (l *stringList) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]string)(l))
}

// readPaging reads limit and offset from the query.
func readPaging(r *http.Request) (limit, offset int, err error) {
	const maxLimit = 1000
	query := r.URL.Query()
	limit, limitErr := strconv.Atoi(cmp.Or(query.Get("limit"), "100"))
	offset, offsetErr := strconv.Atoi(cmp.Or(query.Get("offset"), "0"))

	isLimitValid := limitErr == nil && limit >= 1 && limit <= maxLimit
	isOffsetValid := offsetErr == nil && offset >= 0
	if !isLimitValid || !isOffsetValid {
		return 0, 0, badRequestf("limit is from 1 to %d, and offset from 0", maxLimit)
	}
	return limit, offset, nil
}
