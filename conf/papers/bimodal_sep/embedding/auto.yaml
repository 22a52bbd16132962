# @package method.embedding
# CLAP for your own audio and at the paper's scale, and otherwise the small embedding.
name: ${by_scale:small,${pick:${data.layout},{synthetic:small,esc10:small},clap},clap}
clap_model: ${by_scale:laion/clap-htsat-unfused,laion/clap-htsat-unfused,laion/larger_clap_general}  # CLAP's Hub name or folder
text_model: ${by_scale:tiny-random-bert,sentence-transformers/all-MiniLM-L6-v2,sentence-transformers/all-MiniLM-L6-v2}  # the text encoder that the small embedding is trained against
steps: ${by_scale:2,1000,20000}  # of training the small embedding
