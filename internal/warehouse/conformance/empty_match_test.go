package conformance

// testEmptyMatches holds each warehouse to finding a pattern that matches no characters.
func testEmptyMatches(s *site) {
	s.table("texts", "v <text>", "", "aa", "b")
	r := s.run(`kind: DataContract
apiVersion: v3.1.0
schema:
- name: texts
  properties:
  - name: v
    quality:
    - {metric: invalidValues, mustBe: 0, arguments: {pattern: "^a*$"}}
    - {metric: invalidValues, mustBe: 0, arguments: {pattern: "z*"}}`)
	r.want("texts check (v: matches ^a*$)", "fail 1")
	r.want("texts check (v: matches z*)", "pass")
}
