// Bicep can attach a role or a diagnostic setting only to a resource whose type it knows, so lists of
// IDs are sorted by type.

@export()
@description('The resource groups that the IDs lie in, each once.')
func groupNames(ids string[]) string[] => union(map(ids, id => toLower(groupName(id))), [])

func groupName(id string) string => last(take(split(id, '/'), 5))

@export()
@description('The names of one group\'s resources by type, for the kinds in use. A database is server/database.')
func namesByType(ids string[], groupId string, kinds string[]) object => {
  plans: contains(kinds, 'app-service') ? names(ids, '${groupId}/providers/Microsoft.Web/serverfarms/') : []
  apps: contains(kinds, 'app-service') ? names(ids, '${groupId}/providers/Microsoft.Web/sites/') : []
  databases: contains(kinds, 'sql-dtu') || contains(kinds, 'sql-vcore')
    ? map(
        names(ids, '${groupId}/providers/Microsoft.Sql/servers/'),
        path => '${first(split(path, '/'))}/${last(split(path, '/'))}'
      )
    : []
  vms: contains(kinds, 'vm') ? names(ids, '${groupId}/providers/Microsoft.Compute/virtualMachines/') : []
  scaleSets: contains(kinds, 'scale-set')
    ? names(ids, '${groupId}/providers/Microsoft.Compute/virtualMachineScaleSets/')
    : []
}

// Azure spells one ID in several ways; startsWith ignores letter case.
func names(ids string[], prefix string) string[] =>
  union(map(filter(ids, id => startsWith(id, prefix)), id => toLower(substring(id, length(prefix)))), [])

@export()
@description('The IDs that are neither a resource group of the subscription nor a resource of the kinds in it.')
func strays(ids string[], subscriptionId string, kinds string[]) string[] =>
  filter(ids, id => !known(id, '${subscriptionId}/resourceGroups/${groupName(id)}', kinds))

func known(id string, groupId string, kinds string[]) bool =>
  toLower(id) == toLower(groupId) || !empty(flatten(map(items(namesByType([id], groupId, kinds)), type => type.value)))
