// Tiercast reads the kinds in use across the subscription, and writes only where it may scale.

targetScope = 'subscription'

import { groupNames } from 'ids.bicep'

param name string
param principalId string
param kinds string[]
param scalable string[]

var actions = loadJsonContent('actions.json')

resource reader 'Microsoft.Authorization/roleDefinitions@2022-04-01' = {
  name: guid(subscription().id, name, 'reader')
  properties: {
    roleName: 'Tiercast reader (${name})'
    description: 'Lists resources, and reads their sizes and metrics.'
    assignableScopes: [subscription().id]
    permissions: [{ actions: union(flatten(map(kinds, kind => actions[kind].read)), []) }]
  }
}

// The Metrics API accepts no narrower scope than the subscription.
resource readAccess 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  name: guid(subscription().id, principalId, reader.id)
  properties: { principalId: principalId, principalType: 'ServicePrincipal', roleDefinitionId: reader.id }
}

resource scaler 'Microsoft.Authorization/roleDefinitions@2022-04-01' = if (!empty(scalable)) {
  name: guid(subscription().id, name, 'scaler')
  properties: {
    roleName: 'Tiercast scaler (${name})'
    description: 'Resizes resources. Azure has no action that allows only that.'
    assignableScopes: [subscription().id]
    permissions: [{ actions: union(flatten(map(kinds, kind => actions[kind].write)), []) }]
  }
}

module writeAccess 'write-access.bicep' = [
  for groupName in groupNames(scalable): {
    scope: resourceGroup(groupName)
    name: '${name}-write-access-${uniqueString(groupName)}'
    params: { ids: scalable, kinds: kinds, principalId: principalId, roleId: scaler.id }
  }
]
