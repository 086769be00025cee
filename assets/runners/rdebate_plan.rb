# frozen_string_literal: true

# What the Ruby helpers share: the plan that they follow and the log that they write. This is loaded before Bundler,
# so it requires nothing: a default gem such as json would clash with the version that Bundler chooses.
module RdebatePlan
  ESCAPES = { "b" => "\b", "f" => "\f", "n" => "\n", "r" => "\r", "t" => "\t" }.freeze
  DECLARES_TESTS = /\b(?:describe|Mini[tT]est|TestCase|def test_)|^\s*(?:it|test)[ (]+["']/.freeze
  TEST_FILE = %r{(?:_(?:test|spec)|/(?:test|spec)_(?!helper)[^/]*)\.rb\z}.freeze
  FOLDER = File.realpath(Dir.pwd)

  class << self
    attr_reader :only, :attack, :has_begun

    def read
      tokens = File.read(File.join(__dir__, "plan.json"), encoding: "UTF-8").scan(/"(?:[^"\\]|\\.)*"|[\[\]{}]|\w+/)
      plan = value(tokens)
      @only = plan["only"]&.to_h { |name| [name, true] }
      @done = plan["done"].to_h { |name| [name, true] }
      @attack = plan["attack"].to_h { |file| [real(file["path"]), file] }
      @counts = Hash.new(0)
    end

    def log(event, name = "", message = "")
      return if @owner && @owner != Process.pid # A test has forked.

      @owner = Process.pid
      @log ||= File.open(File.join(__dir__, "#{@owner}.events"), "a")
      @log.syswrite(%({"event":"#{event}","name":#{quoted(name)},"message":#{quoted(message[0, 6000])}}\n))
    end

    def begin_run
      @has_begun = true
      # Tests that a test runs are part of that test.
      ENV["RDEBATE_IN_TEST"] = "1"
      log("begin")
    end

    def real(path)
      File.exist?(path) ? File.realpath(path) : File.expand_path(path)
    end

    def file_name(path)
      real(path).delete_prefix("#{FOLDER}/")
    end

    # Titles repeat, so all are numbered before any is left out.
    def name_of(path, title)
      name = "#{file_name(path)}::#{title}"
      (@counts[name] += 1) > 1 ? "#{name} ##{@counts[name]}" : name
    end

    # Which of `tests` are to run. Each has a name, a path and a line.
    def chosen(tests)
      tests = tests.reject { |test| @done[test.name] }
      return tests.select { |test| !only || only[test.name] || only[file_name(test.path)] } if attack.empty?

      attack.flat_map do |path, file|
        own = tests.select { |test| real(test.path) == path }
        added = own.select { |test| file["lines"].include?(test.line) }
        file["new"] || added.empty? ? own : added
      end
    end

    # Loads a file of tests, and returns whether that went well.
    def loading(path)
      return true if @done[file_name(path)]

      log("load", file_name(path))
      begin
        yield
      rescue SystemExit => e
        raise unless e.success? && script?(path)
      end
      log(script?(path) ? "passed" : "stop", file_name(path))
      true
    rescue ScriptError, StandardError, SystemExit, SystemStackError, *assertions => e
      warn account(e)
      did_not_load(path, e)
      false
    end

    # An error that ends the process before any test has run is that of the outermost file of tests in its trace.
    def blame(error)
      return if has_begun || error.nil? || (error.is_a?(SystemExit) && error.success?)

      places = error.is_a?(SyntaxError) ? [error.message[/^[^\n:]+\.rb(?=:\d)/]] : []
      places += Array(error.backtrace).map { |frame| frame[/\A.+?(?=:\d)/] }
      paths = places.compact.map { |path| real(path) }.select { |path| path.start_with?("#{FOLDER}/") }
      path = paths.reverse.find { |other| attack[other] || other.match?(TEST_FILE) }
      did_not_load(path, error) if path
    end

    # `owner` is the class of the test.
    def failed(name, error, owner, message)
      log(misuse?(error, owner) ? "unloadable" : "failed", name, message)
    end

    def account(error)
      frames = Array(error.backtrace).reject { |frame| frame.include?("/gems/") || frame.start_with?(__dir__) }
      ["#{error.class}: #{error.message}", *frames.first(40)].join("\n")
    end

    private

    def assertions
      [
        (Minitest::Assertion if defined?(Minitest::Assertion)),
        (RSpec::Expectations::ExpectationNotMetError if defined?(RSpec::Expectations::ExpectationNotMetError))
      ].compact
    end

    def did_not_load(path, error)
      ran = script?(path) && !error.is_a?(ScriptError) && !misuse?(error, Object)
      log(ran ? "failed" : "unloadable", file_name(path), account(error))
    end

    # Whether an attack does its checking as it runs from top to bottom.
    def script?(path)
      attack[real(path)] && !File.binread(path).match?(DECLARES_TESTS)
    end

    # Whether an attack itself uses a name or a file that is not there. A method that a result lacks is a finding.
    def misuse?(error, owner)
      return false unless !attack.empty? && (error.is_a?(NameError) || error.is_a?(LoadError))
      return false if error.is_a?(NoMethodError) && receiver_class(error) != owner

      frame = Array(error.backtrace).find { |line| !line.match?(/(?:method_missing|const_missing|require\w*)'/) }
      attack.key?(real(frame.to_s[/\A.+?(?=:\d)/].to_s))
    end

    def receiver_class(error)
      Kernel.instance_method(:class).bind(error.receiver).call
    rescue ArgumentError
      nil
    end

    def value(tokens)
      case (token = tokens.shift)
      when "[" then values(tokens, "]")
      when "{" then values(tokens, "}").each_slice(2).to_h
      when /\A"/ then token[1..-2].gsub(/\\(?:u(\h{4})|(.))/) { $1 ? [$1.hex].pack("U") : ESCAPES.fetch($2, $2) }
      else { "true" => true, "false" => false, "null" => nil }.fetch(token) { token.to_i }
      end
    end

    def values(tokens, last)
      found = []
      found << value(tokens) until tokens.first == last
      tokens.shift
      found
    end

    def quoted(text)
      escaped = text.dup.force_encoding("UTF-8").scrub.gsub(/["\\\x00-\x1f]/) { |c| format("\\u%04x", c.ord) }
      "\"#{escaped}\""
    end
  end

  Planned = Struct.new(:name, :path, :line, :key)
end
