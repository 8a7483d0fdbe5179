x-blocks: &blocks
  blockStreaming: true

channels:
  discord:
    <<: *blocks
    token: t
