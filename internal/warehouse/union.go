package warehouse

// ForUnion returns a value of type own in a form that UNION ALL can put with one of type other.
func (d *Dialect) ForUnion(value string, own, other Type) string {
	if d.UnionType == nil || d.UnionType(own, other) == "" {
		return value
	}
	return "CAST(" + value + " AS " + d.UnionType(own, other) + ")"
}
