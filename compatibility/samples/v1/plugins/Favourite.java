package acme;

import dev.berth.core.model.*;
import dev.berth.core.plugin.*;
import java.util.Map;

public class Favourite implements Score {
  private final String node;

  public Favourite() {
    this(Map.of());
  }

  public Favourite(Map<String, String> args) {
    node = args.getOrDefault("node", "");
  }

  @Override
  public NodeScore prepare(Pod pod, ClusterView cluster) {
    return view -> view.name().equals(node) ? 100 : 0;
  }
}
