# frozen_string_literal: true

# Lets only the planned tests of minitest and RSpec run, and logs each. Every Ruby process of a command loads this,
# and it joins in with a framework as that framework's classes appear.
require_relative "rdebate_plan"

# A test is named `FILE::Class#method`.
module RdebateMinitest
  # Comes before the methods of Minitest itself.
  module Start
    def run(*)
      return super if RdebatePlan.has_begun

      RdebatePlan.begin_run
      loaded = RdebateMinitest.load_attack
      RdebateMinitest.choose
      super && loaded
    end

    def process_args(*)
      options = super
      options.delete(:fail_fast)
      %i[filter include exclude].each { |filter| options.delete(filter) } unless RdebatePlan.attack.empty?
      options
    end
  end

  # Comes before the methods of the reporter that hands on to all others.
  module Report
    def start
      RdebateMinitest.reporter ||= self
      super
    end

    def prerecord(owner, method)
      RdebateMinitest.started(owner, method) if equal?(RdebateMinitest.reporter)
      super
    end

    def record(result)
      RdebateMinitest.finished(result) if equal?(RdebateMinitest.reporter)
      super
    end

    def report
      RdebatePlan.log("end") if equal?(RdebateMinitest.reporter)
      super
    end
  end

  class << self
    attr_accessor :reporter

    def load_attack
      return true if RdebatePlan.attack.empty? || ENV["RDEBATE_FRAMEWORK"] == "RSpec"

      Rails::TestUnit::Runner.filters.clear if defined?(Rails::TestUnit::Runner)
      main = RdebatePlan.real($PROGRAM_NAME)
      RdebatePlan.attack.keys.all? { |path| RdebatePlan.loading(path) { require path unless path == main } }
    end

    def choose
      # Minitest shuffles the methods by a seed that it has yet to choose.
      Minitest.seed ||= 0 if Minitest.respond_to?(:seed)
      owners = Minitest::Runnable.runnables
      tests = owners.flat_map { |owner| owner.runnable_methods.sort.map { |method| planned(owner, method) } }
      names = @names = RdebatePlan.chosen(tests).to_h { |test| [test.key, test.name] }
      @running = {}
      owners.each do |owner|
        owner.singleton_class.prepend(Module.new do
          define_method(:runnable_methods) { equal?(owner) ? super().select { |m| names[[owner, m]] } : super() }
        end)
      end
    end

    def started(owner, method)
      name = @names[[owner, method]] or return
      @running[[owner.name, method]] = [name, owner]
      RdebatePlan.log("start", name)
    end

    def finished(result)
      name, owner = @running.delete([result.klass, result.name])
      return unless name
      return RdebatePlan.log(result.skipped? ? "skipped" : "passed", name) if result.passed? || result.skipped?

      errors = result.failures.map(&:error)
      RdebatePlan.failed(name, errors.first, owner, errors.map { |error| RdebatePlan.account(error) }.join("\n"))
    end

    private

    def planned(owner, method)
      path, line = owner.instance_method(method).source_location || ["", 0]
      RdebatePlan::Planned.new(RdebatePlan.name_of(path, "#{owner.name}##{method}"), path, line, [owner, method])
    end
  end
end

# A test is named `FILE::group > title`.
module RdebateRSpec
  NAMES = {}.compare_by_identity

  # Comes before the methods of RSpec's configuration.
  module Files
    def files_to_run
      return ENV["RDEBATE_FRAMEWORK"] == "RSpec" ? RdebatePlan.attack.keys : [] unless RdebatePlan.attack.empty?

      chosen = RdebatePlan.only&.keys&.map { |name| name.split("::").first }&.uniq
      chosen&.all? { |path| File.file?(path) } ? chosen : super
    end

    def load_spec_files
      return super if RdebatePlan.has_begun

      force(fail_fast: false, only_failures: false)
      RdebatePlan.begin_run
      super
      RdebateRSpec.choose
      reporter.register_listener(RdebateRSpec, :example_started, :example_passed, :example_pending, :example_failed)
    end

    private

    # RSpec itself would run nothing after a file that does not load.
    def load_file_handling_errors(method, path)
      return super unless method == :load

      RSpec.world.non_example_failure = true unless RdebatePlan.loading(path) { load path }
    end
  end

  # Comes before the methods of RSpec's runner.
  module Run
    def run_specs(*)
      is_outermost = RdebateRSpec.runner.nil?
      RdebateRSpec.runner ||= self
      super.tap { RdebatePlan.log("end") if is_outermost && !RSpec.world.wants_to_quit }
    end
  end

  class << self
    attr_accessor :runner

    def choose
      world = RSpec.world
      groups = world.example_groups.flat_map(&:descendants)
      tests = groups.flat_map(&:examples).map { |example| planned(example) }
      RdebatePlan.chosen(tests).each { |test| NAMES[test.key] = test.name }
      groups.each do |group|
        allowed = RdebatePlan.attack.empty? ? world.filtered_examples[group] : group.examples
        world.filtered_examples[group] = allowed.select { |example| NAMES[example] }
      end
    end

    def example_started(notice)
      log("start", notice.example)
    end

    def example_passed(notice)
      log("passed", notice.example)
    end

    def example_pending(notice)
      log("skipped", notice.example)
    end

    def example_failed(notice)
      example = notice.example
      name = NAMES[example] or return
      message = [*notice.message_lines, *notice.formatted_backtrace.first(40)].join("\n")
      RdebatePlan.failed(name, example.exception, example.example_group, message)
    end

    private

    def log(event, example)
      RdebatePlan.log(event, NAMES[example]) if NAMES[example]
    end

    def planned(example)
      facts = example.metadata
      # An example with no title gets one only as it runs, and then from its result.
      title = facts[:description].empty? ? "[#{facts[:scoped_id]}]" : facts[:description]
      titles = [*example.example_group.parent_groups.reverse.map(&:description), title].reject(&:empty?)
      path = File.expand_path(facts[:rerun_file_path], RdebatePlan::FOLDER)
      RdebatePlan::Planned.new(RdebatePlan.name_of(path, titles.join(" > ")), path, facts[:line_number], example)
    end
  end
end

unless ENV["RDEBATE_IN_TEST"]
  RdebatePlan.read
  at_exit { RdebatePlan.blame($!) }
  name_of = Module.instance_method(:name)
  TracePoint.trace(:class) do |point|
    case name_of.bind(point.self).call
    when "Minitest::CompositeReporter"
      point.self.prepend(RdebateMinitest::Report)
      Minitest.singleton_class.prepend(RdebateMinitest::Start)
    when "RSpec::Core::Configuration" then point.self.prepend(RdebateRSpec::Files)
    when "RSpec::Core::Runner" then point.self.prepend(RdebateRSpec::Run)
    end
  end
end
