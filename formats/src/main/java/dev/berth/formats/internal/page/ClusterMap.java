package dev.berth.formats.internal.page;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.google.common.math.IntMath;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.NodeView;
import dev.berth.formats.internal.text.Unit;
import java.math.RoundingMode;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;

/** Draws racks as blocks, nodes as rows, and cards as squares that fill up from the bottom. */
public final class ClusterMap {
  public static final String HOW_TO_READ =
      "A row of squares is a node and its cards. Point at one to see what it runs.";

  static final String STYLE =
      """
      .racks{display:flex;flex-wrap:wrap;gap:6px 12px;margin-top:4px}
      figure{margin:0;max-width:100%}
      figcaption{font-size:11px;color:var(--soft);overflow-wrap:anywhere}
      figure svg{display:block;max-width:100%;height:auto}
      figure path{fill:var(--c)}figure rect{fill:transparent}
      figure g:hover rect{stroke:var(--ink)}
      .free{--c:var(--free)}.held{--c:#fff}
      figure .held{stroke:var(--ink);stroke-width:.8;stroke-dasharray:2 1}
      .legend .held:before{outline:1px dashed var(--ink);outline-offset:-1px}
      .other{--c:#7b8594}.closed{--c:var(--ink)}
      .k0{--c:#3d5a98}.k1{--c:#e8a33d}.k2{--c:#56b3a5}.k3{--c:#d1647a}.k4{--c:#9b86cf}
      .k5{--c:#8fb04e}.k6{--c:#6cb4e4}.k7{--c:#a9754f}
      """;

  private static final int COLOURS = 8;
  private static final int MAX_NODES = 5000;
  private static final int MAX_NODES_DRAWN_LARGE = 400;
  private static final int MAX_JOBS_NAMED = 8;
  private static final int ROWS = 16;
  private static final int WIDTH = 1190;

  private final List<String> levels;
  private final List<String> kinds;
  private final Function<Placement, String> kind;
  private final Function<Placement, String> job;

  /**
   * Prepares a map whose blocks are the narrowest level's domains, or else the kinds of node.
   *
   * @param kinds what colours stand for; those past the eighth, and any not listed, share one
   * @param job names a pod's job
   */
  public ClusterMap(
      List<String> levels,
      List<String> kinds,
      Function<Placement, String> kind,
      Function<Placement, String> job) {
    this.levels = levels;
    this.kinds = kinds;
    this.kind = kind;
    this.job = job;
  }

  /** Whichever of the labels {@code zone} and {@code rack} some node has. */
  public static List<String> usualLevels(List<Node> nodes) {
    return Stream.of("zone", "rack")
        .filter(label -> nodes.stream().anyMatch(node -> node.labels().containsKey(label)))
        .toList();
  }

  /** Draws the key to the colours that these nodes need. */
  public void drawLegend(Markup html, List<NodeView> nodes) {
    html.add("<div class=\"legend\">");
    kinds.stream()
        .limit(COLOURS)
        .forEach(each -> html.add("<span class=\"{}\">{}</span>", colour(each), each));
    if (nodes.stream()
        .flatMap(node -> holders(node).stream())
        .anyMatch(held -> held.gpuCost() > 0 && colour(kind.apply(held)).equals("other"))) {
      html.add("<span class=\"other\">Others</span>");
    }
    if (nodes.stream().anyMatch(node -> CardUse.idleAndHeld(node) > 0)) {
      html.add("<span class=\"held\">Held for a waiting job</span>");
    }
    if (nodes.stream()
        .anyMatch(node -> node.node().gpus().stream().anyMatch(card -> isClosed(node, card)))) {
      html.add("<span class=\"closed\">Out of service</span>");
    }
    html.add("<span class=\"free\">Free</span></div>\n");
  }

  public void draw(Markup html, List<NodeView> cluster) {
    List<NodeView> nodes = withCards(cluster);
    int pitch = nodes.size() <= MAX_NODES_DRAWN_LARGE ? 16 : 9;
    html.add("<div class=\"racks\">\n");
    nodes.stream()
        .limit(MAX_NODES)
        .collect(groupingBy(this::block, LinkedHashMap::new, toList()))
        .entrySet()
        .stream()
        .sorted(Comparator.comparing(block -> levels.isEmpty() ? -block.getValue().size() : 0))
        .forEach(block -> drawBlock(html, block.getKey(), block.getValue(), pitch));
    html.add("</div>");
  }

  private static List<NodeView> withCards(List<NodeView> cluster) {
    return cluster.stream().filter(node -> !node.node().gpus().isEmpty()).toList();
  }

  /** Says how full the cards are, and whether the map leaves nodes out. */
  public static String summary(List<NodeView> cluster) {
    List<NodeView> nodes = withCards(cluster);
    if (nodes.isEmpty()) {
      return "no node has cards";
    }
    double used = (double) nodes.stream().mapToLong(CardUse::used).sum();
    double all = (double) nodes.stream().mapToLong(node -> node.allocatable(Resource.GPU)).sum();
    double held = (double) nodes.stream().mapToLong(CardUse::idleAndHeld).sum();
    long idle = nodes.stream().filter(node -> CardUse.used(node) == 0).count();
    return Unit.PERCENT.format(100 * used / all)
        + " allocated, "
        + (held > 0 ? Unit.PERCENT.format(100 * held / all) + " held, " : "")
        + Unit.count(idle, "idle node")
        + (nodes.size() > MAX_NODES
            ? String.format(
                Locale.ROOT, "; the map has the first %,d of %,d nodes", MAX_NODES, nodes.size())
            : "");
  }

  private String block(NodeView node) {
    String domain =
        levels.stream().map(node::label).filter(Objects::nonNull).collect(joining(" / "));
    List<Gpu> cards = node.node().gpus();
    return domain.isEmpty() ? cards.size() + " × " + cards.get(0).model() : domain;
  }

  private void drawBlock(Markup svg, String name, List<NodeView> nodes, int pitch) {
    int cards = nodes.stream().mapToInt(node -> node.node().gpus().size()).max().orElseThrow();
    int gap = pitch / 2 + 1;
    int nodeWidth = cards * pitch + gap;
    int rows =
        Math.max(
            Math.min(ROWS, nodes.size()),
            IntMath.divide(nodes.size(), Math.max(1, WIDTH / nodeWidth), RoundingMode.CEILING));
    int width = IntMath.divide(nodes.size(), rows, RoundingMode.CEILING) * nodeWidth - gap;
    int height = rows * (pitch + 1);
    svg.add(
        "<figure><figcaption>{}</figcaption><svg width=\"{}\" height=\"{}\" viewBox=\"0 0 {} {}\">\n",
        name,
        width,
        height,
        width,
        height);
    for (int i = 0; i < nodes.size(); i++) {
      svg.add("<g transform=\"translate({} {})\">", i / rows * nodeWidth, i % rows * (pitch + 1));
      drawNode(svg, nodes.get(i), pitch);
      svg.add("</g>\n");
    }
    svg.add("</svg></figure>\n");
  }

  /** One path for each colour keeps a page of thousands of nodes light. */
  private void drawNode(Markup svg, NodeView node, int pitch) {
    int side = pitch - 1;
    List<Gpu> cards = node.node().gpus();
    Map<String, Markup> paths = new LinkedHashMap<>();
    long held = CardUse.idleAndHeld(node);
    for (int i = 0; i < cards.size(); i++) {
      Gpu card = cards.get(i);
      Map<String, Integer> shares = shares(node, card);
      int taken = shares.values().stream().mapToInt(Integer::intValue).sum();
      int heldHere = (int) Math.min(held, Math.max(0, Gpu.WHOLE - taken));
      held -= heldHere;
      shares.put("held", heldHere);
      shares.put(isClosed(node, card) ? "closed" : "free", Gpu.WHOLE - taken - heldHere);
      shares.values().removeIf(share -> share <= 0);
      double top = side;
      for (var share : shares.entrySet()) {
        double height = (double) side * share.getValue() / Gpu.WHOLE;
        top -= height;
        paths
            .computeIfAbsent(share.getKey(), colour -> new Markup())
            .add("M{} {}h{}v{}h-{}z", i * pitch, top, side, height, side);
      }
    }
    svg.add("<title>{}</title>", description(node));
    paths.forEach((colour, path) -> svg.add("<path class=\"{}\" d=\"{}\"/>", colour, path));
    svg.add("<rect width=\"{}\" height=\"{}\"/>", cards.size() * pitch - 1, side);
  }

  /** The thousandths of a card that are in use, by colour. */
  private Map<String, Integer> shares(NodeView node, Gpu card) {
    Map<String, Integer> shares = new LinkedHashMap<>();
    for (Placement placement : holders(node)) {
      for (int claim = 0; claim < placement.gpusByClaim().size(); claim++) {
        if (placement.gpusByClaim().get(claim).contains(card.index())) {
          int cost = placement.pod().gpuClaims().get(claim).costOn(card);
          shares.merge(colour(kind.apply(placement)), cost, Integer::sum);
        }
      }
    }
    return shares;
  }

  private String description(NodeView node) {
    List<String> jobs = holders(node).stream().map(job).distinct().toList();
    return node.name()
        + (node.node().ready() ? "" : ", not ready")
        + (node.node().cordoned() ? ", cordoned" : "")
        + "\n"
        + (jobs.isEmpty() ? "idle" : jobs.stream().limit(MAX_JOBS_NAMED).collect(joining(", ")))
        + (jobs.size() > MAX_JOBS_NAMED ? " and " + (jobs.size() - MAX_JOBS_NAMED) + " more" : "")
        + node.placements().stream()
            .filter(placement -> placement.state() == Placement.State.RESERVED)
            .map(job)
            .distinct()
            .limit(MAX_JOBS_NAMED)
            .map(gang -> "\nheld for " + gang)
            .collect(joining());
  }

  private static boolean isClosed(NodeView node, Gpu card) {
    return !node.node().ready() || node.node().cordoned() || !card.healthy();
  }

  /** Those that have their cards now. */
  private static List<Placement> holders(NodeView node) {
    return node.placements().stream()
        .filter(placement -> placement.state() != Placement.State.RESERVED)
        .toList();
  }

  private String colour(String name) {
    int index = kinds.subList(0, Math.min(COLOURS, kinds.size())).indexOf(name);
    return index < 0 ? "other" : "k" + index;
  }
}
