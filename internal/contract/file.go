package contract

// File is a file that held contracts. It is named relative to its entry in the config, so that replicas which mount
// the files at different paths agree.
type File struct {
	// Entry is the path of the entry under the config's contracts, and EntryIndex is the entry's place there.
	Entry      string `json:"entry"`
	EntryIndex int    `json:"entry_index"`
	// Path is the file, and Match is the file or folder that the entry matched. Both are relative to the part of the
	// entry's path that has no wildcard.
	Path  string `json:"path"`
	Match string `json:"match"`
	// Digest is a hash of the file's text.
	Digest     string `json:"digest"`
	IsManifest bool   `json:"is_manifest,omitempty"`
}

// Files is a set of files, by key.
type Files map[string]File

// Add puts a file in the set, in place of any with the same entry and path.
func (files Files) Add(file File) { files[file.Entry+"\n"+file.Path] = file }
