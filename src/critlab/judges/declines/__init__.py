"""The grammar of declining in each language, and the sentences that it is applied to."""
