// Has Bicep itself evaluate the functions that sort IDs, which decide where Tiercast may write.
using 'ids.bicep'

import { groupNames, namesByType, strays } from '../modules/ids.bicep'

var web = '/subscriptions/s/resourceGroups/Web'
var ids = [
  '${web}/providers/Microsoft.Web/serverfarms/Shop'
  '/subscriptions/s/resourcegroups/web/providers/microsoft.web/serverFarms/shop'
  '${web}/providers/Microsoft.Web/sites/till'
  '${web}/providers/Microsoft.Sql/servers/main/databases/orders'
  '${web}/providers/Microsoft.Compute/virtualMachines/build'
  '${web}/providers/Microsoft.Compute/virtualMachineScaleSets/workers'
  '${web}2/providers/Microsoft.Web/serverfarms/blog'
  '/subscriptions/s/resourceGroups/data'
  '/subscriptions/other/resourceGroups/web/providers/Microsoft.Web/serverfarms/theirs'
  'shop'
]
var kinds = ['app-service', 'sql-vcore', 'scale-set']

param result = union(namesByType(ids, web, kinds), {
  groups: groupNames(take(ids, 8))
  strays: map(strays(ids, '/subscriptions/s', kinds), id => last(split(id, '/')))
})
