metadata description = 'Deploys Tiercast into one subscription. docs/deploy.md explains each step.'

targetScope = 'subscription'

import { groupNames, strays } from 'modules/ids.bicep'

@description('The settings document, as YAML text. Empty observes every App Service plan.')
@maxLength(90000) // as base64 it must fit one environment variable, 128 KiB on Linux
param settings string = ''

@description('Who is told when Tiercast stops or needs a person.')
@minLength(1)
param alertEmails string[]

@description('The kinds that the settings name. Tiercast gets no rights over any other.')
@minLength(1)
param kinds ('app-service' | 'sql-dtu' | 'sql-vcore' | 'vm' | 'scale-set')[] = ['app-service']

@description('IDs of the resources, or resource groups, that Tiercast may resize. Empty means that it can only observe.')
param scalable string[] = []

@description('IDs of the resources that get a diagnostic setting to send their metrics to the workspace. Apps may be listed too. Leave out any that already sends AllMetrics there.')
param exportMetricsOf string[] = []

@description('Object IDs of the people or groups who review decisions and may pause Tiercast.')
param operators string[] = []

@description('ID of an existing Log Analytics workspace. Empty creates one.')
param workspaceId string = ''

@description('How long decision records are kept. Reports do not depend on them.')
@minValue(7)
param journalRetentionDays int = 365

@description('Runs a tick whenever the workspace shows a saturated resource. It needs a function key, so turn it on only after publishing.')
param saturationTrigger bool = false

@description('The resource group that is created for Tiercast.')
param resourceGroupName string = 'tiercast'

@description('A region that offers Flex Consumption.')
param location string = deployment().location

var name = 'tiercast-${uniqueString(subscription().id, resourceGroupName)}'
var strayIds = strays(concat(scalable, exportMetricsOf), subscription().id, kinds)

module check 'modules/check.bicep' = {
  name: '${name}-check'
  params: { idsOutsideThisSubscriptionOrItsKinds: any(join(strayIds, ' ')) }
}

resource group 'Microsoft.Resources/resourceGroups@2022-09-01' = {
  name: resourceGroupName
  location: location
  dependsOn: [check]
}

module identity 'modules/identity.bicep' = {
  scope: group
  name: 'identity'
  params: { name: name, location: location }
}

module storage 'modules/storage.bicep' = {
  scope: group
  name: 'storage'
  params: {
    name: replace(name, '-', '')
    location: location
    principalId: identity.outputs.principalId
    operators: operators
    journalRetentionDays: journalRetentionDays
  }
}

var workspacePath = split(
  empty(workspaceId) ? '${group.id}/providers/Microsoft.OperationalInsights/workspaces/${name}' : workspaceId,
  '/'
)

module newWorkspace 'modules/workspace.bicep' = if (empty(workspaceId)) {
  scope: group
  name: 'workspace'
  params: { name: name, location: location }
}

module workspace 'modules/workspace-access.bicep' = {
  scope: resourceGroup(workspacePath[2], workspacePath[4])
  name: '${name}-workspace-access'
  params: { name: workspacePath[8], principalId: identity.outputs.principalId, operators: operators }
  dependsOn: [newWorkspace]
}

module insights 'modules/insights.bicep' = {
  scope: group
  name: 'insights'
  params: {
    name: name
    location: location
    workspaceId: workspace.outputs.id
    principalId: identity.outputs.principalId
  }
}

module access 'modules/access.bicep' = {
  name: '${name}-access'
  params: { name: name, principalId: identity.outputs.principalId, kinds: kinds, scalable: scalable }
}

module diagnostics 'modules/diagnostics.bicep' = [
  for groupName in groupNames(exportMetricsOf): {
    scope: resourceGroup(groupName)
    name: '${name}-diagnostics-${uniqueString(groupName)}'
    params: { name: name, ids: exportMetricsOf, kinds: kinds, workspaceId: workspace.outputs.id }
  }
]

module app 'modules/function-app.bicep' = {
  scope: group
  name: 'function-app'
  params: {
    name: name
    location: location
    settings: settings
    identityId: identity.outputs.id
    clientId: identity.outputs.clientId
    storageName: storage.outputs.name
    packageUrl: storage.outputs.packageUrl
    containerUrl: storage.outputs.containerUrl
    workspaceGuid: workspace.outputs.guid
    insightsName: insights.outputs.name
  }
}

module alerts 'modules/alerts.bicep' = {
  scope: group
  name: 'alerts'
  params: { name: name, location: location, insightsId: insights.outputs.id, emails: alertEmails }
}

module saturation 'modules/saturation.bicep' = if (saturationTrigger) {
  scope: group
  name: 'saturation'
  params: { appName: app.outputs.name, workspaceId: workspace.outputs.id, location: workspace.outputs.location }
}

@description('The function app to publish to.')
output functionApp string = app.outputs.name

@description('TIERCAST_STORAGE for the command line.')
output storage string = storage.outputs.containerUrl

@description('TIERCAST_WORKSPACE for the command line.')
output workspace string = workspace.outputs.guid

@description('The function app\'s identity, for tiercast doctor --principal.')
output principalId string = identity.outputs.principalId
