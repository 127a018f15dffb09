// Tells people when Tiercast has stopped, or has met something that it cannot mend. Both rules read the
// events in the handler's log, and send one message when they fire and one when they resolve.

param name string
param location string
param insightsId string
param emails string[]

resource recipients 'Microsoft.Insights/actionGroups@2023-01-01' = {
  name: name
  location: 'global'
  properties: {
    groupShortName: 'Tiercast'
    enabled: true
    emailReceivers: [for (email, i) in emails: { name: 'recipient-${i}', emailAddress: email, useCommonAlertSchema: true }]
  }
}

var rules = [
  {
    name: 'heartbeat'
    title: 'Tiercast has stopped'
    advice: 'No tick has run for 15 minutes, so resources stay at their present sizes. Run tiercast doctor; tiercast restore returns them to their original sizes.'
    severity: 1
    window: 'PT15M'
    condition: { query: loadTextContent('../queries/heartbeat.kql'), operator: 'LessThan', threshold: 1 }
  }
  {
    name: 'attention'
    title: 'Tiercast needs attention'
    advice: 'Run tiercast explain for the resource named, or tiercast doctor if a function is named.'
    severity: 2
    window: 'PT30M'
    condition: {
      query: loadTextContent('../queries/attention.kql')
      operator: 'GreaterThan'
      threshold: 0
      dimensions: [
        { name: 'Event', operator: 'Include', values: ['*'] }
        { name: 'Subject', operator: 'Include', values: ['*'] }
      ]
    }
  }
]

resource alerts 'Microsoft.Insights/scheduledQueryRules@2023-12-01' = [
  for rule in rules: {
    name: '${name}-${rule.name}'
    location: location
    kind: 'LogAlert'
    properties: {
      displayName: rule.title
      description: rule.advice
      severity: rule.severity
      enabled: true
      scopes: [insightsId]
      evaluationFrequency: 'PT5M'
      windowSize: rule.window
      criteria: { allOf: [union(rule.condition, { timeAggregation: 'Count' })] }
      autoMitigate: true
      skipQueryValidation: true // a new workspace has no tables yet
      actions: { actionGroups: [recipients.id] }
    }
  }
]
