package store

import (
	"io/fs"
	"reflect"
	"regexp"
	"strings"
	"testing/fstest" // The standard library's only file system in memory.

	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

var textColumn = regexp.MustCompile(`(\b[a-z_0-9]+\s+TEXT)\b`)

// withByteOrder makes text columns sort as they do in SQLite, whatever the database's locale.
func withByteOrder(files fs.FS) (fs.FS, error) {
	names, err := fs.Glob(files, "*.sql")
	if err != nil {
		return nil, err
	}
	changed := fstest.MapFS{}
	for _, name := range names {
		text, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		changed[name] = &fstest.MapFile{Data: textColumn.ReplaceAll(text, []byte(`$1 COLLATE "C"`))}
	}
	return changed, nil
}

// dialect replaces the bytes that PostgreSQL refuses in text with U+FFFD, so that untrusted text cannot make a write
// fail.
type dialect struct {
	*postgres.Dialector
}

func (d dialect) BindVarTo(writer clause.Writer, statement *gorm.Statement, value any) {
	if text := reflect.ValueOf(value); text.Kind() == reflect.String {
		if clean := strings.ToValidUTF8(strings.ReplaceAll(text.String(), "\x00", "\uFFFD"), "\uFFFD"); clean != text.String() {
			statement.Vars[len(statement.Vars)-1] = clean
		}
	}
	d.Dialector.BindVarTo(writer, statement, value)
}
