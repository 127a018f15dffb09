using 'main.bicep'

param alertEmails = ['operations@example.com']

// Or keep the settings in a file of their own: loadTextContent('tiercast.yaml')
param settings = '''
defaults:
  class: silver
resources:
  - name: shop
    mode: count
'''

var shop = '/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/web/providers/Microsoft.Web/serverfarms/shop'

param scalable = [shop]
param exportMetricsOf = [shop]
