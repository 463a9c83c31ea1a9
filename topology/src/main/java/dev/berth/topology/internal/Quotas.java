package dev.berth.topology.internal;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.model.Gpu;
import dev.berth.topology.Chain;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Questions about what a tenant owns, and charges for pods that already have their cards. */
public final class Quotas {
  private final Cells cells;

  public Quotas(Cells cells) {
    this.cells = cells;
  }

  /** Returns the names of the chains that hold a tenant's unpinned quota, or one of its pins. */
  public Set<String> chainsOf(String tenant, @Nullable String pin) {
    return chainsWhere(
        chain -> pin == null ? chain.hasQuotaOf(tenant) : pinOf(chain, tenant, pin) != null);
  }

  /** Returns the names of the chains whose leaf type or card model is one of these. */
  public Set<String> chainsWithCards(Set<String> names) {
    return chainsWhere(
        chain ->
            names.contains(chain.config.cardType())
                || !Collections.disjoint(names, chain.models.elementSet()));
  }

  private Set<String> chainsWhere(Predicate<ChainState> test) {
    Set<String> names = new LinkedHashSet<>();
    cells.chains().stream().filter(test).forEach(chain -> names.add(chain.name));
    return names;
  }

  private static Chain.@Nullable Pin pinOf(ChainState chain, String tenant, String id) {
    return chain.config.pins().stream()
        .filter(pin -> pin.id().equals(id) && pin.tenant().equals(tenant))
        .findAny()
        .orElse(null);
  }

  /** Returns the thousandths of cards that a request's tenant or pin owns, used or not. */
  public long owned(CellRequest request) {
    String tenant = requireNonNull(request.tenant());
    long cards = 0;
    for (ChainState chain : cells.chains()) {
      if (!request.mayUse(chain.name)) {
        continue;
      }
      if (request.pin() != null) {
        Chain.Pin pin = pinOf(chain, tenant, request.pin());
        cards += pin == null ? 0 : chain.size(pin.level());
      } else {
        for (Chain.Quota quota : chain.config.quotas()) {
          cards +=
              quota.tenant().equals(tenant) ? (long) quota.count() * chain.size(quota.level()) : 0;
        }
      }
    }
    return cards * Gpu.WHOLE;
  }

  /** Returns how much of {@link #owned} is charged to pods that have started. */
  public long used(CellRequest request) {
    long used = 0;
    for (ChainState chain : cells.chains()) {
      if (request.mayUse(chain.name)) {
        used += chain.charged(requireNonNull(request.tenant()), request.pin());
      }
    }
    return used;
  }

  /**
   * Keeps the bound cells of a tenant's chains bound until the result is run. A reservation is
   * planned with running pods removed, but must be bindable beside them.
   */
  public Runnable keepBound(String tenant) {
    List<Cell> kept = new ArrayList<>();
    cells.chainsOf(tenant).forEach(chain -> kept.addAll(chain.boundCells()));
    kept.forEach(cell -> requireNonNull(cell.chain().binding(cell)).allocations++);
    return () -> kept.forEach(cell -> cell.chain().release(cell));
  }

  /** Whether an allocation that is not booked could be, with the charge it has. */
  public boolean canBook(Allocation allocation) {
    if (!(allocation.charge() instanceof QuotaCharge charge)) {
      return true;
    }
    List<Cell> taken = new ArrayList<>();
    try {
      for (Cell cell : charge.cells) {
        Binding binding = cell.chain().binding(cell);
        if (binding == null && cell.chain().tryTake(cell, charge.tenant)) {
          taken.add(cell);
        } else if (binding == null || !binding.serves(charge.tenant, charge.pin)) {
          return false;
        }
      }
      return true;
    } finally {
      taken.forEach(cell -> cell.chain().giveBack(cell, charge.tenant));
    }
  }

  /**
   * Returns a charge for the cards that an uncharged allocation has, or null if the quota cannot
   * cover them. Cards that are in no cell need no cover, unless that is all of them.
   *
   * @param recorded the type of the cell that each card was charged to, which is tried first
   */
  public @Nullable QuotaCharge cover(
      Allocation allocation, String tenant, @Nullable String pin, Map<Integer, String> recorded) {
    List<Cell> covering = new ArrayList<>();
    List<Cell> taken = new ArrayList<>();
    long open = allocation.gpus().bits();
    boolean covered = cells.config().tenants().contains(tenant);
    try {
      while (open != 0 && covered) {
        int card = Long.numberOfTrailingZeros(open);
        NodeSlice slice = cells.sliceOf(allocation.node(), 1L << card);
        if (slice == null) {
          open &= open - 1;
          continue;
        }
        Binding binding = slice.bindingOf(card);
        Cell cell = binding != null && binding.serves(tenant, pin) ? binding.cell : null;
        if (binding == null && pin == null) {
          cell = take(slice, open & slice.cards, tenant, recorded.getOrDefault(card, ""), taken);
        }
        covered = cell != null;
        if (cell != null) {
          covering.add(cell);
          open &= ~cell.cardsOn(slice);
        }
      }
    } finally {
      taken.forEach(cell -> cell.chain().giveBack(cell, tenant));
    }
    boolean inNoCell = covering.isEmpty() && !allocation.pod().gpuClaims().isEmpty();
    return covered && !inNoCell ? new QuotaCharge(tenant, pin, covering) : null;
  }

  /** Takes a cell around the lowest open card: as recorded, else the smallest covering most. */
  private static @Nullable Cell take(
      NodeSlice slice, long open, String tenant, String recordedType, List<Cell> taken) {
    int card = Long.numberOfTrailingZeros(open);
    List<Cell> choices =
        IntStream.rangeClosed(0, slice.chain.top)
            .mapToObj(level -> slice.cellHolding(card, level))
            .sorted(
                Comparator.comparing((Cell cell) -> !cell.type().equals(recordedType))
                    .thenComparingInt(cell -> -Long.bitCount(cell.cardsOn(slice) & open)))
            .toList();
    for (Cell cell : choices) {
      if (slice.chain.tryTake(cell, tenant)) {
        taken.add(cell);
        return cell;
      }
    }
    return null;
  }
}
