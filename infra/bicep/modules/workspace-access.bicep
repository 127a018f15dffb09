// The right to read a workspace's metrics, and no other table: an existing one may hold anything.

param name string
param principalId string
param operators string[]

resource workspace 'Microsoft.OperationalInsights/workspaces@2023-09-01' existing = {
  name: name
}

resource metricsReader 'Microsoft.Authorization/roleDefinitions@2022-04-01' = {
  name: sys.guid(workspace.id, principalId, 'metrics reader')
  properties: {
    roleName: 'Tiercast metrics reader (${uniqueString(workspace.id, principalId)})'
    description: 'Queries the AzureMetrics table.'
    assignableScopes: [resourceGroup().id]
    permissions: [
      {
        actions: [
          'Microsoft.OperationalInsights/workspaces/read'
          'Microsoft.OperationalInsights/workspaces/query/read'
          'Microsoft.OperationalInsights/workspaces/query/AzureMetrics/read'
        ]
      }
    ]
  }
}

resource access 'Microsoft.Authorization/roleAssignments@2022-04-01' = [
  for principal in concat([principalId], operators): {
    scope: workspace
    name: sys.guid(workspace.id, principal, metricsReader.id)
    properties: {
      principalId: principal
      // Naming the type spares a new identity the wait for Microsoft Entra to replicate it.
      principalType: principal == principalId ? 'ServicePrincipal' : null
      roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', metricsReader.name)
    }
  }
]

output id string = workspace.id
output guid string = workspace.properties.customerId
output location string = workspace.location
