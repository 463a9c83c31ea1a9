package dev.berth.core.plugin;

/** The answer of a plugin that does not apply. The search knows it and never calls it. */
enum Skip implements NodeFilter, NodeScore {
  INSTANCE;

  @Override
  public boolean allows(NodeView node) {
    return true;
  }

  @Override
  public double score(NodeView node) {
    return 0;
  }

  @Override
  public Reads reads() {
    return Reads.NODE_SPEC;
  }
}
