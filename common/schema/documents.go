package schema

import "math"

// DocumentsName names the built-in collection of files and web pages.
const DocumentsName = "documents"

// DocumentsLedger is the table in which doc2db notes what it has read. No node serves it.
const DocumentsLedger = "bole_documents_ledger"

// Documents returns that collection. Its table has a name that no application's is likely to have.
func Documents(zone Zone) *Collection {
	return &Collection{
		Name: DocumentsName, Table: "bole_documents", RowColumn: "id", MaxKey: math.MaxInt64, BuiltIn: true, Hashed: true,
		Key: Field{Name: "id", Type: KeyType, Column: "id"},
		Fields: []Field{
			{Name: "address", Type: Text, Column: "address", Weight: 0.5},
			{Name: "title", Type: Text, Column: "title", Weight: 3},
			{Name: "text", Type: Text, Column: "text", Weight: 1},
			{Name: "type", Type: Enum, Column: "type"},
			{Name: "size", Type: Number, Column: "size"},
			{Name: "modified", Type: Time, Column: "modified", Zone: zone},
		},
	}
}
