package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/contractd/contractd/internal/config/document"
	"github.com/contractd/contractd/internal/config/problem"
	"github.com/contractd/contractd/internal/contract/diff"
)

// defaultAcceptFile lists the accepted changes, unless --accept-file names another file. It need not exist.
const defaultAcceptFile = ".contractd-accept"

const changeIDRemedy = "copy one that contractd diff shows, such as orders.amount:column_removed:1a2b3c4d5e6f"

var lineBreak = regexp.MustCompile(`\r\n?|\n`)

// acceptedIDs returns the ids from the flags and from the file.
func (o *diffOptions) acceptedIDs() ([]string, error) {
	for _, id := range o.accept {
		if !diff.IsID(id) {
			return nil, fmt.Errorf("--accept %q is not the id of a change; %s", id, changeIDRemedy)
		}
	}
	if _, err := os.Stat(o.acceptFile); o.acceptFile == defaultAcceptFile && errors.Is(err, fs.ErrNotExist) {
		return o.accept, nil
	}

	problems := &problem.List{}
	ids := slices.Concat(o.accept, readAcceptFile(o.acceptFile, problems))
	return ids, problems.Err()
}

// readAcceptFile reads one id from each line. A # starts a comment.
func readAcceptFile(path string, problems *problem.List) []string {
	data, _ := document.ReadFile(path, document.MaxYAMLSize, problems)

	var ids []string
	for i, line := range lineBreak.Split(string(data), -1) {
		text, _, _ := strings.Cut(line, "#")
		id := strings.TrimSpace(text)
		switch {
		case diff.IsID(id):
			ids = append(ids, id)
		case id != "":
			problems.Errorf(problem.Pos{File: path, Line: i + 1},
				"this line is not the id of a change; %s, and put # before a comment", changeIDRemedy)
		}
	}
	return ids
}
