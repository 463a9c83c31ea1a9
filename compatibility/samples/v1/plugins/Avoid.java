package acme;

import dev.berth.core.model.*;
import dev.berth.core.plugin.*;
import java.util.Map;

public class Avoid implements Filter {
  private final String node;

  public Avoid() {
    this(Map.of());
  }

  public Avoid(Map<String, String> args) {
    node = args.getOrDefault("node", "");
  }

  @Override
  public String name() {
    return "avoid";
  }

  @Override
  public NodeFilter prepare(Pod pod, ClusterView cluster) {
    return view -> !view.name().equals(node);
  }
}
