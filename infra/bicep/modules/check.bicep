// Stops a deployment that lists an ID which would otherwise be passed over in silence. Azure's error
// quotes the parameter's name and its value.

targetScope = 'subscription'

#disable-next-line no-unused-params
param idsOutsideThisSubscriptionOrItsKinds ''
