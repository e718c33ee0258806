package read

import (
	"regexp"
	"strings"
)

// manyRecords is more objects than a list within one record usually has.
const manyRecords = 20

var (
	// recordsName is what APIs call their array, and envelopeName what they put around it.
	recordsName  = regexp.MustCompile(`(?i)^(data|items|results?|records|rows|list|hits|value|content|docs|entries|objects|features|数据|列表)$`)
	envelopeName = regexp.MustCompile(`(?i)total|count|page|pagina|offset|limit|cursor|^(_?meta(data)?|_?links|code|status|success|ok|msg|message|err.*|next.*|prev.*|has_?more|version|size|took|request_?id|timestamp|[$@].*)$`)
	// recordName shows that an object is a record itself.
	recordName = regexp.MustCompile(`(?i)^(_?u?id|编号)$`)
)

// wrapped is an array of objects within an object. Its path is nil if there is none.
type wrapped struct {
	path         []string
	offset, size int
}

// findWrapped looks for the records in a file's only object. A long object is cut
// short, and cannot be a record itself.
func findWrapped(object string, long bool) wrapped { return findWrappedAt(object, long, 0) }

func findWrappedAt(object string, long bool, depth int) (best wrapped) {
	var others []string
	for name, value := range children(object) {
		var found wrapped
		if value.text[0] == '{' && depth < maxDepth {
			found = findWrappedAt(value.text, long, depth+1)
		} else if count := countObjects(value.text); count > 0 || value.text == "[]" && recordsName.MatchString(name) {
			found = wrapped{path: []string{}, size: len(value.text)}
		}
		if found.size > best.size {
			best = wrapped{append([]string{name}, found.path...), value.offset + found.offset, found.size}
		}
		if !envelopeName.MatchString(name) || found.size > 0 {
			others = append(others, name)
		}
	}
	if best.path == nil || long {
		return best
	}
	for _, name := range others {
		if recordName.MatchString(name) {
			return wrapped{}
		}
	}
	dominant := 10*best.size > 9*len(object) && countObjects(object[best.offset:]) >= manyRecords
	if len(others) == 1 || dominant || recordsName.MatchString(best.path[0]) && 2*best.size > len(object) {
		return best
	}
	return wrapped{}
}

// countObjects counts the objects with which an array starts, up to manyRecords.
func countObjects(value string) (count int) {
	if !strings.HasPrefix(value, "[") {
		return 0
	}
	for _, item := range children(value) {
		if item.text[0] != '{' || count == manyRecords {
			break
		}
		count++
	}
	return count
}
