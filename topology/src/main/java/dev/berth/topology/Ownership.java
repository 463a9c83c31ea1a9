package dev.berth.topology;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.IntStream;

/** Checks tenants' quotas and pins against the hardware. */
final class Ownership {
  private record Quota(String tenant, int level, int count) implements Chain.Quota {}

  private record Pin(String id, String tenant, int level, int index) implements Chain.Pin {}

  private record Owned<T>(String chain, String place, T what) {}

  private final Hardware hardware;
  private final Problems problems;
  private final List<Owned<Chain.Quota>> quotas = new ArrayList<>();
  private final Map<String, Owned<Chain.Pin>> pins = new LinkedHashMap<>();

  Ownership(Hardware hardware, Problems problems) {
    this.hardware = hardware;
    this.problems = problems;
  }

  List<Chain> assign(Collection<TenantSpec> tenants) {
    for (TenantSpec tenant : tenants) {
      String place = "virtualClusters." + tenant.name();
      if (tenant.name().isBlank()) {
        problems.add("virtualClusters", "a tenant's name is empty; give it one");
      }
      for (int i = 0; i < tenant.quotas().size(); i++) {
        Map.Entry<String, Integer> quota = tenant.quotas().get(i);
        readQuota(
            tenant.name(), quota.getKey(), quota.getValue(), place + ".virtualCells[" + i + "]");
      }
      for (int i = 0; i < tenant.pins().size(); i++) {
        readPin(
            tenant.name(), tenant.pins().get(i), place + ".pinnedCells[" + i + "].pinnedCellId");
      }
    }
    pins.forEach(this::checkOverlap);
    List<Chain> chains = new ArrayList<>();
    hardware.chains.forEach((name, draft) -> chains.add(finish(name, draft)));
    return chains;
  }

  private void readQuota(String tenant, String path, int count, String place) {
    List<String> parts = Splitter.on('.').splitToList(path);
    Hardware.Draft chain = hardware.chains.get(parts.get(0));
    if (count < 0) {
      problems.add(place + ".cellNumber", "it is " + count + "; use zero or more");
    }
    if (chain == null) {
      if (!hardware.broken.contains(parts.get(0))) {
        refuseTop(parts.get(0), path, place + ".cellType");
      }
      return;
    }
    String type = parts.get(parts.size() - 1);
    int level = chain.ladder.types().indexOf(type);
    if (level < 0) {
      problems.unknown(place + ".cellType", "a type in that chain", type, chain.ladder.types());
    } else if (count > 0) {
      quotas.add(new Owned<>(parts.get(0), place, new Quota(tenant, level, count)));
    }
  }

  /** Suggests the full path, since the top type alone would give the tenant far too much. */
  private void refuseTop(String first, String path, String place) {
    List<String> paths =
        hardware.chains.entrySet().stream()
            .filter(chain -> chain.getValue().ladder.types().contains(first))
            .map(chain -> chain.getKey() + "." + path)
            .toList();
    if (paths.isEmpty()) {
      problems.unknown(place, "the type of a top cell", first, hardware.chains.keySet());
    } else {
      problems.unknown(place, "a path from a top cell", path, paths);
    }
  }

  private void readPin(String tenant, String id, String place) {
    Hardware.Pinnable cell = hardware.pinnable.get(id);
    Owned<Chain.Pin> earlier = pins.get(id);
    if (cell == null) {
      problems.unknown(place, "the pinnedCellId of a cell", id, hardware.pinnable.keySet());
    } else if (earlier != null) {
      problems.add(
          place,
          "\"%s\" is already pinned to \"%s\"; give it one owner"
              .formatted(id, earlier.what().tenant()));
    } else {
      pins.put(
          id, new Owned<>(cell.chain(), place, new Pin(id, tenant, cell.level(), cell.index())));
    }
  }

  private void checkOverlap(String id, Owned<Chain.Pin> pin) {
    for (String outer : requireNonNull(hardware.pinnable.get(id)).within()) {
      if (pins.containsKey(outer)) {
        problems.add(
            pin.place(),
            "\"%s\" lies inside pinned cell \"%s\"; pin only one".formatted(id, outer));
      }
    }
  }

  private Chain finish(String name, Hardware.Draft draft) {
    List<Owned<Chain.Quota>> owned = quotas.stream().filter(q -> q.chain().equals(name)).toList();
    List<Chain.Pin> pinned =
        pins.values().stream().filter(pin -> pin.chain().equals(name)).map(Owned::what).toList();
    checkFeasible(name, draft, owned, pinned);
    return ImmutableChain.builder()
        .types(draft.ladder.types())
        .sizes(draft.ladder.sizes())
        .nodeLevel(draft.ladder.nodeLevel())
        .nodes(draft.nodes)
        .cards(draft.cards)
        .unevenLevels(draft.unevenLevels)
        .sku(draft.sku)
        .quotas(owned.stream().map(Owned::what).toList())
        .pins(pinned)
        .build();
  }

  /** Takes pins at their real positions, since scattered ones break up more large cells. */
  private void checkFeasible(
      String name, Hardware.Draft draft, List<Owned<Chain.Quota>> owned, List<Chain.Pin> pinned) {
    CellTypes.Ladder ladder = draft.ladder;
    BuddyAllocator cells =
        new BuddyAllocator(
            draft.topCells, IntStream.rangeClosed(1, ladder.top()).map(ladder::fanout).toArray());
    pinned.forEach(pin -> cells.take(pin.level(), pin.index()));
    long spare = 0;
    for (int level = ladder.top(); level >= 0; level--) {
      long available =
          cells.freeCells(level) + (level == ladder.top() ? 0 : spare * ladder.fanout(level + 1));
      long wanted = 0;
      String place = "";
      StringJoiner shares = new StringJoiner(", ");
      for (Owned<Chain.Quota> quota : owned) {
        if (quota.what().level() == level) {
          place = wanted <= available ? quota.place() : place;
          wanted += quota.what().count();
          shares.add(quota.what().tenant() + " " + quota.what().count());
        }
      }
      if (wanted > available) {
        problems.add(
            place + ".cellNumber",
            ("tenants own %d of \"%s\" in chain \"%s\" (%s), but %d are left after pinned and larger"
                    + " cells; lower the quotas by %d or add hardware")
                .formatted(
                    wanted,
                    ladder.types().get(level),
                    name,
                    shares,
                    available,
                    wanted - available));
      }
      spare = Math.max(0, available - wanted);
    }
  }
}
